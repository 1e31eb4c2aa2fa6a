-- Flies the trainer to the knob's altitude on its throttle alone, from the FMC's solvers.
--
-- A sail's lift depends on pressure times speed, so each altitude has one level speed, and that
-- speed needs one rpm. The elevator only damps the phugoid.
local ss = require("ccpe.sensor_system")

local WING_SAILS, OTHER_SAILS, BLADES, MOST_RPM = 36, 20, 30, 256

local transmission = ss.getPeripheral(0)
local right_elevator, left_elevator = ss.getPeripheral(3), ss.getPeripheral(4)
local knob = ss.getPeripheral(6).getModule("monitor").getModule(6)

local mass = ss.getPhysicsChainMass()
local ceiling = ss.solveMaxCruise(mass, WING_SAILS, OTHER_SAILS, 1, BLADES, MOST_RPM).altitude
ss.initPropeller(1, BLADES)

local function cruise_at(altitude)
  local pressure = ss.getPressureFromAltitude(altitude)
  local speed = ss.solveSailLift(pressure, nil, ss.getPhysicsChainGravityForce() / WING_SAILS)
  local drag = (WING_SAILS + OTHER_SAILS) * ss.solveSailDirectionlessDrag(pressure, speed, nil)
    + ss.getUniversalDragForce(mass, speed)
  return ss.getPropellerRPM(drag, pressure, speed, 90), speed
end

local target, rpm, speed
local correction = 0 -- for the drag that the solvers leave out
while true do
  if knob.getAbsolutePercent() * ceiling ~= target then
    target = knob.getAbsolutePercent() * ceiling
    rpm, speed = cruise_at(target)
    print(("Y = %.0f needs %.1f m/s and %.1f rpm"):format(target, speed, rpm))
  end
  local miss, climb = target - ss.getAltitude(), ss.getVelocity().y
  if math.abs(miss) < 20 then correction = correction + 0.001 * miss end
  local elevator = climb - 0.5 * ss.getAngleRates().pitchRate
  parallel.waitForAll(
    function() transmission.setTargetSpeed(rpm + correction) end,
    function() right_elevator.setTargetAngle(elevator) end,
    function() left_elevator.setTargetAngle(-elevator) end
  )
end
