"""Simulated's sensors, CC: Sable, redstone, modems, and how a craft's file wires them."""

import math

import pytest

from support import make_block, make_craft, make_weightless_world
from trimtab.computer import install
from trimtab.sim import InputError, Simulation

COMPUTER = make_block("computercraft:computer_advanced", (0, 0, 0))
AIRBORNE_START = {"altitude_m": 100, "trim": False}


def test_gimbal_reads_attitude_rates_and_free_fall(fly):
    source = """local g = peripheral.find("gimbal_sensor")
        print(table.unpack(g.getAngles())) print(table.unpack(g.getAngularRates()))
        print(table.unpack(g.getGravity())) sleep(0)
        print(table.unpack(g.getLinearAcceleration()))"""
    numbers = fly(
        source, "hover", ticks=2, roll_deg=30, rates_dps=(0, 0, 6), **AIRBORNE_START
    ).numbers
    gravity = [11 * math.sin(math.radians(30)), -11 * math.cos(math.radians(30)), 0]
    assert numbers[:8] == pytest.approx([0, 30, 0, -6, 0, *gravity], abs=1e-9)
    assert numbers[8:] == pytest.approx([0, 0, 0], abs=0.06)  # universal drag, at 0.55 m/s


def test_altitude_and_velocity_sensors_measure_motion(fly):
    aircraft = make_craft(
        COMPUTER,
        make_block("simulated:altitude_sensor", (0, 2, 0)),
        make_block("simulated:velocity_sensor[facing=up,axis_along_first=false]", (0, -1, 0)),
        make_block("simulated:velocity_sensor[axis=x]", (0, -1, 0 + 1)),
        nose="north",
    )
    source = """sleep(1) local a, z = peripheral.find("altitude_sensor"), peripheral.wrap("bottom")
        print(a.getHeight(), a.getVerticalSpeed(), a.getAirPressure(), z.getVelocity())
        print(peripheral.call("velocity_sensor_0", "getVelocity"))"""
    start = {
        "world": make_weightless_world(0.8),
        "speed_mps": 7,
        "climb_mps": 3,
        "heading_deg": 50,
        **AIRBORNE_START,
    }
    numbers = fly(source, aircraft, ticks=21, **start).numbers
    assert numbers == pytest.approx([105, 3, 0.8, -7, 0], abs=2e-4)  # heights are 32-bit


def test_optical_sensor_measures_along_ray(fly):
    source = """local sensor = peripheral.find("optical_sensor")
        print(sensor.getDistance()) sensor.setRange(5) assert(not sensor.hasHit())
        print(sensor.getDistance())"""
    aircraft = make_craft(make_block("simulated:optical_sensor[facing=down]", (0, 0, 0)))
    start = {"world": make_weightless_world(), "altitude_m": 70, "trim": False, "roll_deg": 60}
    assert fly(source, aircraft, ticks=2, **start).numbers == pytest.approx([12, 5.5])


def test_navigation_table_measures_angle_and_distance_to_target(fly):
    aircraft = make_craft(make_block("simulated:navigation_table", (0, 0, 0), target=(29, 139, -1)))
    source = """local n = peripheral.find("navigation_table")
        print(n.getHeading(), n.getRelativeAngle(), n.getDistanceToTarget(),
        n.getVerticalOffsetToTarget())
        sleep(1.2) print(n.getClosureRate() > 0 and 1 or 0)"""
    start = {"altitude_m": 99.5, "east_m": -0.5, "north_m": 0.5, "heading_deg": 90, "speed_mps": 5}
    numbers = fly(
        source, aircraft, ticks=25, world=make_weightless_world(), trim=False, **start
    ).numbers
    assert numbers == pytest.approx([90, 90, 50, 40, 1])


def test_sable_reports_pose_velocity_and_inertia(fly):
    """Two 1 kg cubes a block apart along X, flying east and yawing right."""
    aircraft = make_craft(COMPUTER, make_block("glass", (1, 0, 0)), nose="north")
    source = """local pose = sublevel.getLogicalPose()
        print(pose.position.x, pose.position.y, math.deg(select(2, pose.orientation:toEuler())))
        print(sublevel.getLinearVelocity().x, math.deg(sublevel.getAngularVelocity().y))
        local inertia = sublevel.getInertiaTensor()
        print(sublevel.getMass(), inertia[1][1], inertia[2][2], sublevel.getCenterOfMass().x)
        print(aero.getAirPressure(pose.position))"""
    start = {"speed_mps": 10, "heading_deg": 90, "rates_dps": (0, 0, 20), **AIRBORNE_START}
    numbers = fly(source, aircraft, ticks=9, world=make_weightless_world(0.7), **start).numbers
    assert numbers == pytest.approx([0.5, 100, -91, 10, -20, 2, 1 / 3, 1 / 3 + 0.5, 1, 0.7])


def test_speed_controller_truncates_and_clamps_speed(fly):
    source = """local c = peripheral.wrap("Create_RotationSpeedController_2")
        c.setTargetSpeed(-40.9) print(c.getTargetSpeed()) c.setTargetSpeed(999) sleep(0)
        print(c.getSpeed())"""
    assert fly(source, "hover", ticks=4).numbers == [-40, 256]


def test_burner_reports_balloon_and_accepts_target_amount(fly):
    """A roof with a skirt holds 3 × 3 × 2 m³. Each m³ of hot air lifts 1.5 kg."""
    aircraft = make_craft(
        make_block("aeronautics:white_envelope", (-2, 3, -2), (2, 5, 2)),
        make_block("air", (-1, 3, -1), (1, 4, 1)),
        make_block("aeronautics:adjustable_burner", (0, 1, 0), control=6, volume_m3=30),
    )
    source = """local b = peripheral.find("gas_provider") assert(b.hasBalloon() and b.isActive())
        assert(peripheral.getType(b) == "hot_air_burner")
        print(b.getSignalStrength(), b.getGasOutput(), b.getBalloonCapacity())
        b.setTargetAmount(1e6) sleep(0) print(b.getTargetAmount(), b.getBalloonTargetVolume())
        b.setTargetAmount(0) sleep(90) print(b.getBalloonFilledVolume(), b.getBalloonLift())
        b.setTargetAmount(25) sleep(1) local before = b.getBalloonFilledVolume() sleep(0)
        print(b.getBalloonVolumeChange() / (b.getBalloonGasMix()[1].amount - before))"""
    flight = fly(source, aircraft, ticks=1830)
    assert flight.numbers == pytest.approx([6, 12, 18, 500, 18, 5 * 6 / 15, 3, 1], abs=0.01)
    flight.computers.remove()
    assert flight.plane.craft.burners[0].max_gas_m3 == 30


@pytest.mark.parametrize(("on_floor", "sense"), [("true", 1), ("false", -1)])
def test_steering_wheel_turns_toward_target_at_16_rpm(fly, on_floor, sense):
    state = f"simulated:steering_wheel[facing=south,on_floor={on_floor}]"
    aircraft = make_craft(
        COMPUTER, make_block(state, (0, 1, 0), control={"yaw": 90}, travel_deg=30)
    )
    source = """local w = peripheral.wrap("top") assert(not w.isHeld()) sleep(0.1)
        assert(w.isHeld()) print(w.getTargetAngle(), w.getAngle())
        sleep(1) print(w.getNormalizedAngle(), w.getMaxAngle())"""
    flight = fly(source, aircraft)
    flight.plane.controls.yaw = 0.5
    flight.sim.tick(25)
    # The wheel began to turn in the second tick, and the program wakes as the third begins.
    assert flight.numbers == pytest.approx([30 * sense, 16 * 0.3 * sense, sense, 30])


def test_relay_drives_shared_signal_and_raises_event(fly):
    aircraft = make_craft(
        {**COMPUTER, "outputs": {"top": "line"}, "inputs": {"left": {"line": 1}}},
        make_block(
            "computercraft:redstone_relay", (5, 0, 0), outputs={"back": "line"}, peripheral="r7"
        ),
        signals={"line": {}},
    )
    source = """rs.setAnalogOutput("top", 4) peripheral.call("r7", "setAnalogOutput", "back", 9.8)
        os.pullEvent("redstone") print(os.clock(), rs.getAnalogInput("left"))"""
    flight = fly(source, aircraft, ticks=3)
    assert flight.numbers == [0.05, 9] and flight.plane.controls["line"] == 9


def test_neighbour_sides_are_named_from_player_viewpoint(fly):
    aircraft = make_craft(
        make_block("computercraft:computer_normal[facing=south]", (0, 0, 0)),
        make_block("simulated:gimbal_sensor", (1, 0, 0)),
        make_block("computercraft:monitor_advanced", (-3, 0, 0), (-1, 1, 0), id="wall"),
        make_block("simulated:gimbal_sensor", (4, 0, 0)),
    )
    source = """for _, name in ipairs(peripheral.getNames())
        do print(name, peripheral.getType(name)) end
        print(peripheral.wrap("left").getSize()) print(os.pullEvent("monitor_touch"))"""
    flight = fly(source, aircraft)
    flight.computers.touch("wall", 2, 0)
    flight.sim.tick()
    sides = ["right\tgimbal_sensor", "left\tmonitor", "gimbal_sensor_0\tgimbal_sensor"]
    assert flight.printed == [*sides, "29\t12", "monitor_touch\tleft\t3\t1"]


def test_rednet_round_trip_completes_within_one_tick(tmp_path):
    (tmp_path / "server.lua").write_text("""rednet.open("top") rednet.host("sum", "adder")
        while true do local id, m = rednet.receive("sum")
        rednet.send(id, m.a + m[1][2], "sum") end""")
    (tmp_path / "client.lua").write_text("""rednet.open("top") sleep(3)
        local id = rednet.lookup("sum", "adder") rednet.send(id, {a = 1, {0, 2}, f = print}, "sum")
        print(rednet.receive("sum")) print(os.clock(), gps.locate()) print(rednet.receive(0.1))""")
    blocks = [
        make_block("computercraft:computer_normal", (0, 0, 0), id="server", computer_id=12),
        make_block("computercraft:computer_normal", (4, 0, 0), id="client"),
        *(make_block("computercraft:wireless_modem_normal", (x, 1, 0)) for x in (0, 4)),
    ]
    sim = Simulation(make_weightless_world())
    plane = sim.spawn(make_craft(*blocks, nose="north"), **AIRBORNE_START)
    computers = install(plane, {name: tmp_path / f"{name}.lua" for name in ("server", "client")})
    sim.run(4)
    assert computers.printed == ["[client] 12\t3\tsum", "[client] 3\t2\t100.8\t0", "[client] nil"]


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        (
            [
                make_block("stone", (1, 0, 0), channel=1),
                make_block("stone", (2, 0, 0), channel=[1]),
            ],
            "in use",
        ),
        ([make_block("stone", (1, 0, 0), panel=[])], "'panel' does nothing on this block"),
        ([make_block("stone", (1, 0, 0), peripheral="x")], "no peripheral for minecraft:stone"),
        ([make_block("stone", (1, 0, 0), outputs={"linker": "a"})], "give it a 'channel'"),
        ([{**COMPUTER, "outputs": {"top": "lift"}}], "unknown signal 'lift'"),
        ([{**COMPUTER, "inputs": {"top": {"throtle": 1}}}], "did you mean 'throttle'"),
        ([{**COMPUTER, "sides": {"top": "eye"}}], "unknown peripheral 'eye'"),
        ([{**COMPUTER, "sides": {"up": "eye"}}], "'bottom', 'top'"),
        ([make_block("create:fluid_tank", (1, 0, 0), fluid={"amount_mb": 9000})], "holds 8000"),
    ],
)
def test_invalid_wiring_error_includes_hint(blocks, message):
    with pytest.raises(InputError, match=message):
        Simulation().spawn(make_craft(*blocks))


def test_rc_aircraft_gets_default_computer(fly):
    source = (
        "print(sublevel.getMass(), sublevel.getLogicalPose().position.y, #peripheral.getNames())"
    )
    flight = fly(source, "flying-wing", ticks=3, altitude_m=50)
    assert flight.numbers == pytest.approx([flight.plane.state["mass_kg"], 50, 0], abs=1e-3)


def test_program_reads_sensor_redstone(fly):
    inputs = {"left": {"west": 1}, "right": {"east": 1}, "top": {"high": 1}}
    lines = {
        **{side: {"gate": "tilt", "toward": side, "limit_deg": 30} for side in ("west", "east")},
        "high": {"gate": "altitude", "at": [0, 0, 0], "between_m": [60, 210]},
    }
    aircraft = make_craft({**COMPUTER, "inputs": inputs}, nose="north", redstone=lines)
    source = """local get = rs.getAnalogInput print(get("left"), get("right"), get("top"))
        os.pullEvent("redstone") print(get("right"))"""
    start = {"roll_deg": 20, "rates_dps": (10, 0, 0), **AIRBORNE_START}
    flight = fly(source, aircraft, ticks=20, world=make_weightless_world(), **start)
    assert flight.numbers == [0, round(14.5 * 20 / 30), 15 * (100 - 60) / 150, 11]


@pytest.mark.parametrize(
    ("table", "levels"),
    [
        ({"gate": "magnet"}, [10, 0, 5]),  # north is 30° left of the nose
        ({"gate": "compass", "at": [0, 0, 0], "target": [9000, 100, 0]}, [5, 10, 0]),
        ({"gate": "compass", "at": [0, 0, 0], "target": [0, 20, 0]}, [0, 0, 0]),  # right below
    ],
)
def test_program_reads_navigation_table_redstone(fly, table, levels):
    sides = {"top": "north", "right": "east", "left": "west"}
    inputs = {side: {direction: 1} for side, direction in sides.items()}
    lines = {direction: {**table, "toward": direction} for direction in sides.values()}
    aircraft = make_craft({**COMPUTER, "inputs": inputs}, nose="north", redstone=lines)
    source = 'local get = rs.getAnalogInput print(get("top"), get("right"), get("left"))'
    assert (
        fly(
            source, aircraft, world=make_weightless_world(), heading_deg=30, **AIRBORNE_START
        ).numbers
        == levels
    )


def test_program_reads_signal_that_follows_stick(fly):
    aircraft = make_craft(
        {**COMPUTER, "inputs": {"left": {"lever": 1}}},
        signals={"lever": {"start": 2, "follows": {"pitch": 10}}},
    )
    flight = fly(
        'os.pullEvent("redstone") print(rs.getAnalogInput("left"))', aircraft, **AIRBORNE_START
    )
    flight.plane.controls.pitch = 0.5
    flight.sim.tick(3)
    assert flight.numbers == [2 + 10 * 0.5]


def test_sequenced_gearshift_rotates_bearing_by_angle(fly):
    aircraft = make_craft(
        COMPUTER,
        make_block("create:creative_motor", (0, 1, 0), id="motor", control=32),
        make_block(
            "create:sequenced_gearshift", (0, 2, 0), id="g", driven_by="motor", peripheral="g"
        ),
        make_block("create:mechanical_bearing[facing=up]", (0, 3, 0), id="hinge", driven_by="g"),
        make_block("stone", (0, 4, 0), on="hinge"),
    )
    source = """local g = peripheral.wrap("g")
        for _, turn in ipairs({{50, -2}, {20}}) do
          g.rotate(table.unpack(turn)) while g.isRunning() do sleep(0) end
        end print(1)"""
    flight = fly(source, aircraft, ticks=30)
    assert flight.numbers == [1]
    assert math.degrees(flight.plane.craft.frames[1].angle_rad) == pytest.approx(-30)
