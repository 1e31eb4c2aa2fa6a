"""Other simulators, timed in the same run as Trimtab.

Each `time_*` function prints its row and returns a `Peer`. If its package is not installed, the row
says so and the function returns None.
"""

import importlib.util
import shutil
import sys
import xml.etree.ElementTree as ET
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from timing import Peer, measure_best_s, report_skipped, report_time

STEP_COUNT = 600


def time_jsbsim_cruising() -> Peer:
    """Time one `run()` of the trimmed c172p at 120 Hz, with no property read or set."""

    def measure_step_s() -> float:
        cessna = _load_cessna()
        duration_s = measure_best_s(lambda: _run_cessna(cessna), lambda: _trim_cessna(cessna))
        assert 1000 < cessna["position/h-agl-ft"] < 5000
        return duration_s / STEP_COUNT

    return _time_peer("JSBSim's c172p, cruising", "JSBSim", "jsbsim", measure_step_s)


def time_jsbsim_taxiing() -> Peer:
    """Time one `run()` of the c172p as it rolls on its wheels."""

    def measure_step_s() -> float:
        cessna = _load_cessna()

        def start_rolling() -> None:
            _reset_cessna(cessna, height_ft=4.5, airspeed_kt=10, throttle=0.3)
            _run_cessna(cessna)

        duration_s = measure_best_s(lambda: _run_cessna(cessna), start_rolling)
        assert cessna["gear/wow"] and cessna["velocities/vg-fps"] > 3
        return duration_s / STEP_COUNT

    return _time_peer("JSBSim's c172p, taxiing", "JSBSim taxiing", "jsbsim", measure_step_s)


def time_jsbsim_control_loop() -> Peer:
    """Time a write, a step and a read through cached property nodes, JSBSim's fastest interface."""

    def measure_step_s() -> float:
        cessna = _load_cessna()
        get_node = cessna.get_property_manager().get_node
        throttle, altitude = get_node("fcs/throttle-cmd-norm"), get_node("position/h-sl-ft")

        def run_loop() -> None:
            for _ in range(STEP_COUNT):
                throttle.set_double_value(0.7)
                cessna.run()
                altitude.get_double_value()

        duration_s = measure_best_s(run_loop, lambda: _trim_cessna(cessna))
        assert altitude.get_double_value() > 2000
        return duration_s / STEP_COUNT

    label = "JSBSim: set a control, step, read a property"
    return _time_peer(label, "JSBSim", "jsbsim", measure_step_s)


def time_mujoco(geom_count: int = 0) -> Peer:
    """Time one 500 Hz step of a hovering quadcopter, or of a glider of `geom_count` fluid geoms."""

    def measure_step_s() -> float:
        import mujoco

        model = mujoco.MjModel.from_xml_string(_make_mujoco_xml(geom_count))
        data, step_count = mujoco.MjData(model), 200 if geom_count else 1000

        def reset_state() -> None:
            mujoco.mj_resetData(model, data)
            data.ctrl[:] = 9.81 / 4
            data.qvel[0] = 15 if geom_count else 0

        duration_s = measure_best_s(lambda: mujoco.mj_step(model, data, step_count), reset_state)
        assert data.qpos[2] > 10 and not data.warning.number.any()
        return duration_s / step_count

    label = f"MuJoCo with {geom_count:,} fluid geoms" if geom_count else "MuJoCo's quadcopter"
    return _time_peer(label, "MuJoCo", "mujoco", measure_step_s)


def time_crazyflow() -> Peer:
    """Time one aircraft-step in Crazyflow's fastest batch size. It needs SCIPY_ARRAY_API=1."""

    def measure_step_s() -> float:
        with redirect_stdout(sys.stderr):  # its notices would break the table
            return min(map(_measure_crazyflow_step_s, (256, 1024, 4096)))

    return _time_peer("Crazyflow's best batch, at 500 Hz", "Crazyflow", "crazyflow", measure_step_s)


def _time_peer(label: str, name: str, package: str, measure_step_s: Callable[[], float]) -> Peer:
    if not importlib.util.find_spec(package):
        report_skipped(label, f"{package} is not installed; install the `peers` extra")
        return None
    report_time(label, "Peer", step_s := measure_step_s())
    return name, step_s


def _load_cessna() -> Any:
    """Load a copy of the c172p without the log files and sockets that its XML may declare."""
    import jsbsim

    jsbsim.FGJSBBase().debug_lvl = 0
    source = Path(jsbsim.get_default_root_dir(), "aircraft", "c172p")
    path = shutil.copytree(source, Path("c172p"), dirs_exist_ok=True) / "c172p.xml"
    tree = ET.parse(path)
    for node in tree.findall("input") + tree.findall("output"):
        tree.getroot().remove(node)
    tree.write(path)
    cessna = jsbsim.FGFDMExec(None)
    cessna.set_aircraft_path(str(Path.cwd()))
    assert cessna.load_model("c172p")
    return cessna


def _reset_cessna(cessna: Any, height_ft: float, airspeed_kt: float, throttle: float) -> None:
    cessna["ic/h-agl-ft"], cessna["ic/vc-kts"] = height_ft, airspeed_kt
    cessna.reset_to_initial_conditions(0)
    cessna["fcs/throttle-cmd-norm"], cessna["propulsion/set-running"] = throttle, -1


def _trim_cessna(cessna: Any) -> None:
    _reset_cessna(cessna, height_ft=3000, airspeed_kt=90, throttle=0.7)
    cessna.do_trim(1)


def _run_cessna(cessna: Any) -> None:
    run_step = cessna.run
    for _ in range(STEP_COUNT):
        run_step()


def _make_mujoco_xml(geom_count: int) -> str:
    fluid = motors = ""
    if geom_count:
        fluid = 'density="1.2" viscosity="1.8e-5"'
        parts = "".join(
            f'<geom type="box" size=".5 .5 .05" pos="{index % 5} {index // 5} 0" mass="1"'
            ' fluidshape="ellipsoid"/>'
            for index in range(geom_count)
        )
    else:
        parts = '<geom type="box" size=".15 .15 .03" mass="1"/>'
        for index, (x, y) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
            parts += f'<site name="r{index}" pos="{0.15 * x} {0.15 * y} 0"/>'
            motors += f'<motor site="r{index}" gear="0 0 1 0 0 {0.02 * x * y}"/>'
    return (
        f'<mujoco><option timestep="0.002" {fluid}/><worldbody><geom type="plane" size="0 0 1"/>'
        f'<body pos="0 0 100"><freejoint/>{parts}</body>'
        f"</worldbody><actuator>{motors}</actuator></mujoco>"
    )


def _measure_crazyflow_step_s(world_count: int, steps_per_call: int = 50) -> float:
    """Use first-principles dynamics and attitude control, in float32 on the CPU."""
    import jax
    import numpy as np
    from crazyflow import Control, Dynamics, Sim

    sim = Sim(
        world_count, dynamics=Dynamics.first_principles, control=Control.attitude, device="cpu"
    )
    command = np.zeros((world_count, 1, 4), np.float32)  # roll, pitch, yaw, thrust
    command[..., 3] = 9.81 * float(np.ravel(sim.data.params.mass)[0])
    sim.attitude_control(command)
    states = sim.data.states
    initial = sim.data.replace(states=states.replace(pos=states.pos + np.float32([0, 0, 100])))
    initial = jax.device_put(initial, sim.device)  # otherwise the second call compiles again
    call_count = max(1, min(500, 100_000 // world_count) // steps_per_call)

    def reset_state() -> None:
        sim.data = initial

    def run_steps() -> None:
        for _ in range(call_count):
            sim.step(steps_per_call)
        jax.block_until_ready(sim.data)

    reset_state()
    run_steps()  # compiles
    duration_s = measure_best_s(run_steps, reset_state)
    assert np.allclose(sim.data.states.pos[..., 2], 100, atol=5)
    return duration_s / (world_count * call_count * steps_per_call)
