"""The loop periods and the latency that were measured in the game."""

import pytest

from support import make_block, make_craft, make_weightless_world

WRITE_HELPERS = """
local bearing = ss.getPeripheral(1)
local function write() bearing.setTargetAngle(0) end
local function write_all(count)
  local writes = {}
  for index = 1, count do writes[index] = write end
  parallel.waitForAll(table.unpack(writes))
end
"""


@pytest.mark.parametrize(
    ("body", "period_s"),
    [
        ("sleep(0)", 0.05),
        ("write() write() write() write() sleep(0)", 0.25),
        *((f"write_all({count})", 0.05) for count in (2, 4, 6, 10)),
        ("write_all(4) sleep(0)", 0.10),
        ("write_all(4) write_all(4)", 0.10),
        ("pcall(write)", 0.05),
        ("for _ = 1, 100 do ss.getAngles() end", 0),
        ("parallel.waitForAll(function() end, ss.getAngles)", 0),
        ("sublevel.getMass() aero.getGravity()", 0.10),
        ("sleep(0.07)", 0.05),
        ("sleep(0.08)", 0.10),
    ],
)
def test_loop_period_matches_game(fly, body, period_s):
    source = f"""{WRITE_HELPERS} for _ = 1, 10 do
        local clock, utc = os.clock(), os.epoch("utc")
        ss.getAltitude() ss.getAngleRates() {body}
        print(os.clock() - clock, (os.epoch("utc") - utc) / 1000)
    end"""
    assert fly(source, "trainer", ticks=60).numbers == pytest.approx([period_s] * 20, abs=1e-12)


def measure_latency_ticks(fly, setup, command, reading, aircraft, **start):
    source = f"""{setup} sleep(0.2)
        local before, start_s = {reading}, os.clock()
        parallel.waitForAll(function() {command} end, function()
          repeat sleep(0) until math.abs({reading} - before) > 1e-3
          print((os.clock() - start_s) * 20)
        end)"""
    return round(*fly(source, aircraft, ticks=20, **start).numbers)


def test_trainer_pitch_rate_latency_is_two_ticks(fly):
    command, rate = "elevator.setTargetAngle(20)", "ss.getAngleRates().pitchRate"
    setup = "local elevator = ss.getPeripheral(3)"
    assert measure_latency_ticks(fly, setup, command, rate, "trainer", altitude_m=200) == 2


def test_redstone_latency_is_two_ticks(fly):
    fan = make_craft(
        make_block("computercraft:computer_normal", (0, 0, 0), outputs={"top": "fan"}),
        make_block("create:creative_motor", (0, 1, 0), id="motor", control={"fan": 16}),
        make_block("create:encased_fan[facing=down]", (0, -1, 0), driven_by="motor"),
        make_block("ccpe:ins", (0, 2, 0)),
        signals={"fan": {}},
    )
    start = {"world": make_weightless_world(), "altitude_m": 200, "trim": False}
    assert (
        measure_latency_ticks(
            fly, "", "rs.setOutput('top', true)", "ss.getVelocity().y", fan, **start
        )
        == 2
    )


def test_servo_bearing_latency_is_three_ticks(fly):
    plane = make_craft(
        make_block("computercraft:computer_normal", (0, 0, 0)),
        make_block("ccpe:servo_bearing[facing=east]", (0, 0, -1), id="servo", channel=0),
        make_block("simulated:white_symmetric_sail[axis=y]", (0, 0, -2), on="servo"),
        make_block("ccpe:ins", (0, 1, 0)),
    )
    start = {"world": make_weightless_world(), "altitude_m": 200, "trim": False, "speed_mps": 20}
    setup, command = "local servo = ss.getPeripheral(0)", "servo.setTargetAngle(15)"
    assert (
        measure_latency_ticks(fly, setup, command, "ss.getAngleRates().pitchRate", plane, **start)
        == 3
    )


def test_clocks_follow_simulated_time(fly):
    source = """local game, hours, day = os.epoch(), os.time(), os.day()
        local seconds = os.time(os.date("*t"))
        sleep(50)
        print(os.clock(), os.epoch() - game, os.time() - hours, os.day() - day)
        print(os.time(os.date("*t")) - seconds)"""
    assert fly(source, ticks=1001).numbers == pytest.approx([50, 1000 * 3600, 1, 0, 50])


def test_filtered_events_are_dropped_and_queue_limit_is_256(fly):
    source = """os.queueEvent("lost") os.queueEvent("matched", 1, nil, 3)
        print(select("#", os.pullEvent("matched")))
        for n = 1, 300 do os.queueEvent("n", n) end
        os.cancelTimer(os.startTimer(0))
        local timer, last = os.startTimer(0.1)
        repeat local name, n = os.pullEvent() last = name == "n" and n or last until name == "timer"
        print(last, os.clock())"""
    assert fly(source, ticks=5).numbers == [4, 256, 0.1]
