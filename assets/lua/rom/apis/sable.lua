-- CC: Sable's globals: converts Python's plain tables to vectors, quaternions and matrices.
local native = ...

sublevel, aero = native.system.getApi("sublevel"), native.system.getApi("aero")

local function to_vector(v) return vector.new(v.x, v.y, v.z) end

local function convert_fields(record)
  for key, value in pairs(record) do
    if type(value) == "table" and value.x then
      record[key] = value.w and quaternion.new(to_vector(value), value.w) or to_vector(value)
    end
  end
  return record
end

local function wrap_getters(api, names, convert)
  for name in names:gmatch("%S+") do
    local getter = api[name]
    api[name] = function() return convert(getter()) end
  end
end

wrap_getters(sublevel, "getLogicalPose getLastPose", convert_fields)
wrap_getters(
  sublevel,
  "getVelocity getLinearVelocity getAngularVelocity getCenterOfMass",
  to_vector
)
wrap_getters(sublevel, "getInertiaTensor getInverseInertiaTensor", matrix.from2DArray)
wrap_getters(aero, "getGravity getMagneticNorth", to_vector)
wrap_getters(aero, "getRaw getDefault", convert_fields)

local get_pressure = aero.getAirPressure

function aero.getAirPressure(position) return get_pressure(native.expect(1, position, "table").y) end
