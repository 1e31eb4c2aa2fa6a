-- Holds the trainer's wings level, at the altitude that the panel's knob sets. The throttle stays
-- the pilot's.
local ss = require("ccpe.sensor_system")

local CEILING = 250 -- the knob's full turn
local MOST_CLIMB = 5 -- m/s

local right_aileron, left_aileron = ss.getPeripheral(1), ss.getPeripheral(2)
local right_elevator, left_elevator = ss.getPeripheral(3), ss.getPeripheral(4)
local panel = ss.getPeripheral(6).getModule("monitor")
local screen, knob = panel.getModule(0), panel.getModule(6)

local function clamp(value, limit) return math.max(-limit, math.min(limit, value)) end

local trim, announced = 0, nil
while true do
  local target, altitude = knob.getAbsolutePercent() * CEILING, ss.getAltitude()
  if target ~= announced then
    print(("Holding Y = %.0f"):format(target))
    announced = target
  end

  -- The nose is along +Z, so positive pitch is nose down, and positive roll is left wing down.
  local angles, rates, climb = ss.getAngles(), ss.getAngleRates(), ss.getVelocity().y
  local excess = climb - clamp(0.25 * (target - altitude), MOST_CLIMB)
  trim = clamp(trim + 0.015 * excess, 20)
  local elevator = clamp(trim + 1.5 * excess - 0.5 * rates.pitchRate, 30)
  local aileron = clamp(-0.5 * angles.roll - 0.3 * rates.rollRate, 30)

  -- Each of these waits for the next tick. Together they wait once, so the loop runs at 20 Hz.
  parallel.waitForAll(
    function() right_elevator.setTargetAngle(elevator) end,
    function() left_elevator.setTargetAngle(-elevator) end,
    function() right_aileron.setTargetAngle(aileron) end,
    function() left_aileron.setTargetAngle(aileron) end,
    function()
      screen.drawText({
        ("Target %5.0f"):format(target), ("Y %10.1f"):format(altitude), ("Climb %6.1f"):format(climb),
      })
    end
  )
end
