-- Flies `hover` to its navigation table's target and holds it there. The stick leans it away.
-- Type a number to hold another altitude.
local gimbal, altimeter = peripheral.find("gimbal_sensor"), peripheral.find("altitude_sensor")
local navigation, stick = peripheral.find("navigation_table"), peripheral.find("redstone_relay")
local speed_x, speed_z = peripheral.find("velocity_sensor")
-- Front left, front right, back left, back right. The front is -Z, and the right is +X.
local motors = { peripheral.find("Create_RotationSpeedController") }
local CORNERS = { { x = -1, z = -1 }, { x = 1, z = -1 }, { x = -1, z = 1 }, { x = 1, z = 1 } }

local THRUST_PER_RPM = 4 * 0.2 * 5 ^ 1.5 -- four propellers of five blades
local MOST_CLIMB, MOST_SPEED, MOST_LEAN = 4, 6, 15

local hover_rpm = sublevel.getMass() * -aero.getGravity().y / THRUST_PER_RPM
local target = altimeter.getHeight() + navigation.getVerticalOffsetToTarget()

local function clamp(value, limit) return math.max(-limit, math.min(limit, value)) end

-- The speeds to fly at, along X and Z.
local function wanted_speeds()
  local x = stick.getAnalogInput("right") - stick.getAnalogInput("left")
  local z = stick.getAnalogInput("back") - stick.getAnalogInput("front")
  if x ~= 0 or z ~= 0 then return x, z end
  local squared = navigation.getDistanceToTarget() ^ 2 - navigation.getVerticalOffsetToTarget() ^ 2
  local speed = math.min(0.18 * math.sqrt(math.max(squared, 0)), MOST_SPEED)
  local angle = navigation.getRelativeAngleRad()
  return speed * math.cos(angle), speed * math.sin(angle)
end

local function fly()
  local trim, owed = 0, { 0, 0, 0, 0 }
  while true do
    local shortfall = clamp(0.6 * (target - altimeter.getHeight()), MOST_CLIMB) - altimeter.getVerticalSpeed()
    trim = clamp(trim + 0.1 * shortfall, 60)
    local lift = hover_rpm / altimeter.getAirPressure() + trim + 8 * shortfall

    -- Positive pitch lowers +Z, and positive roll lowers +X. The craft slides toward the low side.
    local want_x, want_z = wanted_speeds()
    local pitch, roll = table.unpack(gimbal.getAngles())
    local rates = gimbal.getAngularRates()
    local raise_z = 0.45 * (pitch - clamp(2.5 * (want_z - speed_z.getVelocity()), MOST_LEAN)) + 0.35 * rates[1]
    local raise_x = 0.45 * (roll - clamp(2.5 * (want_x - speed_x.getVelocity()), MOST_LEAN)) - 0.35 * rates[3]

    local writes = {}
    for index, corner in ipairs(CORNERS) do
      -- A speed controller takes whole rpm, so carry the fraction over to the next tick.
      local rpm = math.max(lift + corner.x * raise_x + corner.z * raise_z, 0) + owed[index]
      owed[index] = rpm % 1
      writes[index] = function() motors[index].setTargetSpeed(rpm) end
    end
    parallel.waitForAll(table.unpack(writes))
  end
end

local function listen()
  while true do
    print(("Holding Y = %.1f"):format(target))
    write("Altitude? ")
    target = tonumber(read()) or target
  end
end

parallel.waitForAny(fly, listen)
