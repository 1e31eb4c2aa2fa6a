-- An altitude hold for the trainer, with gains that were guessed. `trimtab tune` finds better ones.
local ss = require("ccpe.sensor_system")

local TARGET = 201 -- the static port is a metre above the centre of mass
local gains = { height = 0.2, climb = 0.6, trim = 0.005, damping = 0.5 }

local right_elevator, left_elevator = ss.getPeripheral(3), ss.getPeripheral(4)

local function clamp(value, limit) return math.max(-limit, math.min(limit, value)) end

local trim = 0
while true do
  local wanted = clamp(gains.height * (TARGET - ss.getAltitude()), 5)
  local excess = ss.getVelocity().y - wanted
  trim = clamp(trim + gains.trim * excess, 20)
  local elevator = clamp(trim + gains.climb * excess - gains.damping * ss.getAngleRates().pitchRate, 30)
  parallel.waitForAll(
    function() right_elevator.setTargetAngle(elevator) end,
    function() left_elevator.setTargetAngle(-elevator) end
  )
end
