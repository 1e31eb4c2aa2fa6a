"""Times whole frames of the window, with every overlay on, and watches its memory.

    python benchmarks/window.py [--hour]

A frame is events, physics at 60 frames a second, recording, drawing and the copy to the window.
Times are under SDL's dummy driver, so they leave out the display's own.
"""

import os
import statistics
import sys
import time
from pathlib import Path

from timing import enter_temporary_directory, format_duration, print_section, report_time

os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"

from trimtab.aircraft.definition import load_aircraft
from trimtab.computer import load_program
from trimtab.sandbox.app import App
from trimtab.sandbox.draw.camera import VIEWS
from trimtab.sandbox.screens.flight import FlightScreen
from trimtab.sandbox.screens.replay import ReplayScreen
from trimtab.sandbox.screens.tunnel import WindTunnelScreen
from trimtab.sandbox.screens.viewer import Viewer
from trimtab.sandbox.session.flight_setup import FlightSetup
from trimtab.worlds.world_file import load_world

ROUND_COUNT, FRAME_COUNT = 2, 40


def make_airship() -> dict:
    """5,000 blocks, 50 m long: a hollow hull, with wings of 600 sails."""
    boxes = [
        ("birch_planks", [-7, 0, -25], [7, 11, 24]),
        ("air", [-6, 1, -24], [6, 10, 23]),
        ("create:red_sail[facing=up]", [8, 5, -10], [27, 5, 4]),
        ("create:red_sail[facing=up]", [-27, 5, -10], [-8, 5, 4]),
        ("simulated:red_symmetric_sail[axis=x]", [0, 12, -25], [0, 21, -16]),
        ("spruce_planks", [-4, -6, -15], [4, -1, 11]),
        ("oak_planks", [-3, -7, -4], [4, -7, 3]),
        ("glass", [-1, -7, 4], [1, -7, 9]),
    ]
    blocks = [{"block": block, "at": at, "to": to} for block, at, to in boxes]
    return {
        "kind": "blocks",
        "format": 1,
        "name": "5,000 blocks",
        "nose": "south",
        "blocks": blocks,
    }


def start_flight(app: App, plan: FlightSetup) -> FlightScreen:
    app.settings.forces, app.settings.panels = "parts", ["charts"]
    app.replace_screens(screen := FlightScreen(app, plan))
    screen.is_paused = False
    return screen


def measure_frames_s(app: App, count: int = FRAME_COUNT) -> list[float]:
    times_s = []
    for _ in range(count):
        start_s = time.perf_counter()
        app.run_frame(1 / 60)
        times_s.append(time.perf_counter() - start_s)
    return times_s


def benchmark_views(app: App, label: str, screen: Viewer) -> None:
    """The median frame of the slowest view, each from the best of its rounds."""
    screen.seek_to(30)  # so that the trail and the charts are full
    medians_s = dict.fromkeys(VIEWS, 1.0)
    for view in [*VIEWS] * ROUND_COUNT:
        screen.set_view(view)
        medians_s[view] = min(medians_s[view], statistics.median(measure_frames_s(app)))
    quickest = f"{format_duration(min(medians_s.values()))} in the quickest"
    report_time(label, "Window", max(medians_s.values()), quickest)


def benchmark_flights(app: App, size: str) -> None:
    plans = {
        f"`{n}`": FlightSetup.from_aircraft(n, launch="air")
        for n in ("trainer", "park-trainer", "quad-6s")
    }
    aloft = {"altitude_m": 200, "speed_mps": 30, "trim": False}
    floating = load_world({"base": "overworld", "gravity_mps2": 0.5})
    plans["5,000 blocks"] = FlightSetup(load_aircraft(make_airship()), floating, aloft)
    for name, plan in plans.items():
        benchmark_views(app, f"{name}, at {size}", start_flight(app, plan))


def benchmark_pages(app: App) -> None:
    plan = FlightSetup.from_aircraft("trainer", launch="air")
    benchmark_views(
        app,
        "`trainer`, under Lua",
        start_flight(app, plan.attach_program(load_program("altitude-hold"))),
    )
    sim = plan.spawn_aircraft().simulation
    with sim.record(path := Path("hour.rec")):
        sim.run(3600)
    app.replace_screens(replay := ReplayScreen(app, path))
    benchmark_views(app, "An hour's replay", replay)
    app.replace_screens(WindTunnelScreen(app, plan.aircraft, plan.world))
    report_time("The wind tunnel", "Window", statistics.median(measure_frames_s(app)))
    screen = start_flight(app, FlightSetup.from_aircraft("park-trainer", launch="air"))
    screen.show_page("performance")
    measure_frames_s(app)
    screen.flight.plane.install_fmc()
    screen.flight.plane.fmc.enter_weight(0.8)
    longest_s = 0.0
    while not screen.page.prediction:
        longest_s = max(longest_s, *measure_frames_s(app, 1))
    report_time("The longest frame while the performance page predicts", "Window", longest_s)


def benchmark_hour(app: App) -> None:
    import psutil  # Dask brings it

    screen = start_flight(app, FlightSetup.from_aircraft("trainer", launch="air"))
    for minute in range(1, 61):
        screen.set_view(list(VIEWS)[minute % len(VIEWS)])
        while screen.flight.sim.time_s < 60 * minute:
            screen.flight.advance_time(0.4)  # so that it takes minutes, one frame in 25 is drawn
            app.run_frame(1 / 60)
        if minute % 10 == 0:
            resident = psutil.Process().memory_info().rss
            print(f"after {minute} minutes: {resident / 2**20:.0f} MiB resident")


def main() -> None:
    print_section("A frame of the window, in its slowest view")
    for size in ((1280, 720), (1920, 1080)):
        benchmark_flights(app := App(size), "{}×{}".format(*size))
        if size == (1280, 720):
            benchmark_pages(app)
        app.close()


if __name__ == "__main__":
    with enter_temporary_directory():
        if "--hour" in sys.argv:
            benchmark_hour(window := App())
            window.close()
        else:
            main()
