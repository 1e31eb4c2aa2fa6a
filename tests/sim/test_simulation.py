import math
from concurrent.futures import ThreadPoolExecutor

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from support import make_block, make_craft, spawn_untrimmed
from trimtab.aircraft.definition import load_aircraft
from trimtab.components.blocks import Sail
from trimtab.engine.vectors import Vec3
from trimtab.sim import FlightError, InputError, Recording, Simulation
from trimtab.sim.recording.verification import verify_recording


def start_manoeuvre(world="overworld", **options):
    """Return a simulation in mid-turn, with the propeller accelerating, just above the ground."""
    sim = Simulation(world, **options)
    height_m = sim.world.ground.altitude_m + 12
    plane = sim.spawn("trainer", altitude_m=height_m, trim=False, speed_mps=20, roll_deg=25)
    plane.controls.throttle, plane.controls.roll, plane.controls.yaw = 0.3, 0.4, -1
    sim.step(3)
    return sim


@pytest.mark.parametrize("world", ["overworld", "still-air"])
@given(st.lists(st.integers(0, 90), min_size=1, max_size=8))
def test_split_and_restored_run_is_bit_identical(world, calls):
    unsplit, split = start_manoeuvre(world), start_manoeuvre(world)
    unsplit.step(sum(calls))
    for steps in calls:
        split.step(steps)
        split = Simulation.restore(split.snapshot())
    assert split.snapshot() == unsplit.snapshot()


def test_runs_shorter_than_one_step_accumulate():
    unsplit, split = start_manoeuvre(), start_manoeuvre()
    unsplit.run(3)
    for _ in range(300):
        split.run(0.01)
    assert split.snapshot() == unsplit.snapshot()


def test_rewind_reproduces_flight():
    sim = start_manoeuvre()
    snapshot = sim.snapshot()
    sim.run(2)
    later = sim.snapshot()
    sim.spawn("trainer")
    sim.rewind(snapshot)
    sim.run(2)
    assert sim.snapshot() == later


@pytest.mark.parametrize("world", ["overworld", "still-air"])
def test_compiled_and_interpreted_flights_agree(world):
    compiled_sim, interpreted_sim = start_manoeuvre(world), start_manoeuvre(world, compiled=False)
    compiled_sim.run(2.5)
    interpreted_sim.run(2.5)
    assert compiled_sim.aircraft[0].state["height_m"] < 6
    assert dict(interpreted_sim.aircraft[0].state) == approx(
        dict(compiled_sim.aircraft[0].state), abs=1e-6
    )


def test_spawn_and_remove_do_not_affect_other_aircraft():
    isolated, with_others = start_manoeuvre(), start_manoeuvre()
    isolated.run(30)
    others = [with_others.spawn("trainer", altitude_m=100 + n) for n in range(40)]
    with_others.run(20)  # enough work to use several threads
    for plane in others[::2]:
        with_others.remove(plane)
    last_plane = with_others.spawn("trainer", altitude_m=150)
    with_others.run(10)
    assert with_others.aircraft[0].state == isolated.aircraft[0].state
    assert (others[1].state["time_s"], last_plane.state["time_s"]) == approx((30.075, 30.075))
    with with_others.entities:
        assert len(esper.get_component(Sail)) == 56 * 22


def test_simulations_in_threads_are_deterministic():
    def run_flight(_):
        sim = start_manoeuvre()
        sim.add_processor(lambda sim: esper.get_component(Sail)[55])
        sim.run(5)
        return sim.snapshot()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(run_flight, range(8))) == {run_flight(0)}


@pytest.mark.parametrize(
    ("rate_hz", "steps"), [(20, [0, 2, 4, 6]), (5, [0]), (30, [0, 2, 3, 4, 6, 7])]
)
def test_processor_rate_is_independent_of_step_call_size(rate_hz, steps):
    sim, _ = spawn_untrimmed("trainer")
    call_steps = []
    sim.add_processor(processor := lambda sim: call_steps.append(sim.steps), rate_hz)
    sim.step(3)
    sim.step(5)
    sim.remove_processor(processor)
    sim.step(20)
    assert call_steps == steps


def test_esper_processor_can_modify_components():
    class ZeroLift(esper.Processor):
        def process(self, sim):
            for _, sail in esper.get_component(Sail):
                sail.lift = 0

    sim, plane = spawn_untrimmed("trainer", speed_mps=50)
    sim.add_processor(ZeroLift(), rate_hz=1)
    sim.step()
    assert plane.state["lift_n"] == 0


def test_step_inside_processor_raises():
    sim, _ = spawn_untrimmed("trainer")
    sim.step()
    sim.add_processor(lambda sim: sim.step())
    with pytest.raises(InputError, match="cannot step"):
        sim.tick(2)


def test_unavailable_channel_is_absent_from_state():
    _, plane = spawn_untrimmed(make_craft(make_block("stone", (0, 0, 0))))
    assert "stress_remaining_su" not in plane.state
    assert plane.state.get("stress_remaining_su") is None
    with pytest.raises(KeyError, match="has no shafts"):
        plane.state["stress_remaining_su"]
    with pytest.raises(InputError, match="did you mean 'altitude_m'"):
        plane.state["altitude"]


def test_controls_clamp_values_and_reject_invalid_input():
    _, plane = spawn_untrimmed("trainer")
    plane.controls.throttle, plane.controls.pitch = 7, -7
    assert (plane.state["throttle"], plane.controls.pitch) == (1, -1)
    for value in (math.nan, "full", None):
        with pytest.raises(InputError, match="roll should be a number"):
            plane.controls.roll = value
    with pytest.raises(InputError, match="did you mean 'throttle'"):
        plane.controls.throtle = 1


@pytest.mark.parametrize(
    "call",
    [
        lambda sim: sim.run(-1),
        lambda sim: sim.run(math.inf),
        lambda sim: sim.step(1.5),
        lambda sim: sim.spawn("trainer", altitude=200),
        lambda sim: sim.spawn("trainer", speed_mps=math.nan),
        lambda sim: sim.aircraft[0].add_payload(-1),
        lambda sim: sim.aircraft[0].add(Sail(frame=99)),
        lambda sim: sim.aircraft[0].add_block("create:shaft", (9, 9, 9), driven_by="nothing"),
        lambda sim: sim.aircraft[0].remove(10**6),
        lambda sim: sim.aircraft[0].remove(*sim.aircraft[0].entity_group.parts),
        lambda sim: sim.add_processor(print, rate_hz=1000),
        lambda sim: sim.add_processor("print"),
        lambda sim: sim.aircraft[0].autopilot.fly_to(5),
        lambda sim: sim.reload("still-air"),
        lambda sim: sim.rewind(b"\x01"),
    ],
)
def test_invalid_call_raises_and_changes_no_state(call):
    sim = start_manoeuvre()
    before = sim.snapshot()
    with pytest.raises(InputError):
        call(sim)
    assert sim.snapshot() == before


@given(st.data())
def test_damaged_snapshot_raises_or_steps(data):
    packed = bytearray(start_manoeuvre().snapshot())
    packed[data.draw(st.integers(0, len(packed) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        sim = Simulation.restore(bytes(packed))
        sim.step(2)
    except InputError, FlightError:
        return
    assert len(sim.aircraft) == 1


def test_non_finite_flight_error_reports_time_and_cause():
    sim, plane = spawn_untrimmed("trainer", speed_mps=50)
    other = sim.spawn("trainer", altitude_m=200)
    sim.run(2)
    plane.craft.sails[0].lift = math.inf
    with pytest.raises(
        FlightError, match=r"Trainer stopped being finite at 2\.025 s: the lift load"
    ):
        sim.run(1)
    sim.run(1)
    assert other.state["time_s"] == 4


def test_flight_error_reports_invalid_state_as_cause():
    sim, plane = spawn_untrimmed(make_craft(make_block("stone", (0, 0, 0))))
    plane.craft.body.velocity_mps = Vec3(math.nan, 0, 0)
    with pytest.raises(FlightError, match="position, velocity or angular velocity"):
        sim.step()


def test_copied_aircraft_equals_built_aircraft():
    for name in ("trainer", "glider"):
        definition, sims = load_aircraft(name), [Simulation() for _ in range(3)]
        for sim in sims:
            sim.spawn(definition, launch="air").controls.roll = 0.3
            sim.run(1)
        assert len({sim.snapshot() for sim in sims}) == 1


def test_fleet_reads_and_writes_arrays(tmp_path):
    sim = Simulation("still-air")
    planes = [sim.spawn(name, altitude_m=50) for name in ("quad-6s", "hauler", "park-trainer")]
    with sim.record(tmp_path / "fleet.rec"):
        sim.fleet["throttle"], sim.fleet["roll"] = [0.2, 0.4, 7], 0.1
        sim.run(1)
    assert (
        sim.fleet["throttle"].tolist()
        == [plane.controls.throttle for plane in planes]
        == [0.2, 0.4, 1]
    )
    assert sim.fleet["altitude_m"].tolist() == [plane.state["altitude_m"] for plane in planes]
    assert [math.isnan(kg) for kg in sim.fleet["fuel_kg"]] == [True, False, True]
    assert verify_recording(Recording(tmp_path / "fleet.rec")).difference is None
    sim.remove(planes[0])
    assert len(sim.fleet["altitude_m"]) == 2
    for name, values in [("roll", [1, 2, 3]), ("roll", math.nan), ("drop", 1), ("altitude_m", 1)]:
        with pytest.raises(InputError):
            sim.fleet[name] = values


@pytest.mark.parametrize("name", ["quad-6s", "trainer"])
def test_spawn_many_equals_repeated_spawn(name):
    batched, separate = Simulation(), Simulation()
    planes = batched.spawn_many(name, 3, altitude_m=200)
    for _ in range(3):
        separate.spawn(name, altitude_m=200)
    for sim in (batched, separate):
        sim.fleet["throttle"] = [0.2, 0.5, 0.9]
        sim.run(2)
    assert planes == batched.aircraft and batched.snapshot() == separate.snapshot()


@pytest.mark.parametrize("invalid_source", [3, b"trainer", ["trainer"], object()])
def test_world_or_aircraft_of_invalid_type_raises(invalid_source):
    with pytest.raises(InputError, match="the world should be a name"):
        Simulation(invalid_source)
    for aircraft in (invalid_source, None):
        with pytest.raises(InputError, match="the aircraft should be a name"):
            Simulation().spawn(aircraft)
