-- Advanced Math's PID controller, for a number, a vector or a quaternion as the set point.
local pid = {}
local metatable = { __name = "PID", __index = pid }

local function clamp(value, low, high)
  if not low then return value end
  if type(value) == "number" then return math.max(low, math.min(high, value)) end
  return vector.new(clamp(value.x, low, high), clamp(value.y, low, high), clamp(value.z, low, high))
end

local function compute_error(target, value)
  if type(target) == "number" or not target.v then return target - value end
  local rotation = target * value:inverse()
  return rotation:getAxis() * rotation:getAngle()
end

function pid:step(value, dt)
  dt = dt or 1
  local current_error, previous_error = compute_error(self.sp, value), self.prev_error
  self.prev_error = current_error
  self.integral = clamp(self.integral + current_error * dt, self.integral_min, self.integral_max)
  local output = current_error * self.kp
    + self.integral * self.ki
    + (current_error - previous_error) * (self.kd / dt)
  return clamp(output, self.output_min, self.output_max)
end

local function validate_limits(low, high)
  if low >= high then error("Invalid limits! Min must be less than max!", 3) end
  return low, high
end

function pid:clampOutput(low, high)
  self.output_min, self.output_max = validate_limits(low, high)
end

function pid:limitIntegral(low, high)
  self.integral_min, self.integral_max = validate_limits(low, high)
end

return {
  new = function(target, p, i, d)
    local zero = type(target) == "table" and vector.new() or 0
    return setmetatable({
      sp = target or 1,
      kp = p or 1,
      ki = i or 0,
      kd = d or 0,
      integral = zero,
      prev_error = zero,
    }, metatable)
  end,
}
