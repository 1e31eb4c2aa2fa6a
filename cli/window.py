"""The commands that open the window: the default one, `fly` and `replay`."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
lazy from importlib import metadata

import typer

from ..engine.errors import InputError
from .output import AsJson, print_json
from .run import handle_run
lazy from ..sandbox.app import has_display
lazy from ..sandbox.launch import (
    WindowOptions,
    create_hangar_screen,
    make_flight_screen_factory,
    make_replay_screen_factory,
    open_window,
)
lazy from ..sim import Recording
lazy from ..sim.plugin_loading import use_plugins
lazy from ..sim.recording.verification import verify_recording

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

Size = Annotated[str, typer.Option(metavar="WxH", help="Of the window, in pixels.")]
View = Annotated[str | None, typer.Option(help="split, top, side, chase, pilot or fpv.")]
Forces = Annotated[str | None, typer.Option(help="The force diagram: off, grouped or parts.")]
Orbit = Annotated[float, typer.Option(help="Swing the chase camera by this many degrees.")]
Charts = Annotated[bool, typer.Option("--charts", help="Show the strip charts.")]
Page = Annotated[str | None, typer.Option(help="Open a page: computer or performance.")]
At = Annotated[float, typer.Option("--at", min=0, help="Start this many seconds in.")]
Screenshot = Annotated[Path | None, typer.Option(help="Save one frame here, with no window.")]


def handle_global_options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
    plugins: Annotated[
        list[Path] | None,
        typer.Option("--plugin", metavar="FILE", help="Import this Python plugin. Repeatable."),
    ] = None,
) -> None:
    """Load `plugins`, and print the version. With no subcommand, start the default flight."""
    if plugins:
        context.with_resource(use_plugins(*plugins))
    if version:
        print(f"trimtab {metadata.version('trimtab')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        if has_display():
            handle_fly("trainer")
        else:
            print("There is no display, so here is a flight without one.")
            handle_run()


def handle_fly(
    aircraft: Annotated[
        str | None, typer.Argument(help="An aircraft, scenario or challenge: a name or a file.")
    ] = None,
    world: Annotated[str | None, typer.Option(help="A name or a file.")] = None,
    launch: Annotated[str | None, typer.Option(help="ground, hand or air.")] = None,
    program: Annotated[
        str | None, typer.Option(help="A Lua file, a computer's directory or a bundled program.")
    ] = None,
    size: Size = "1280x720",
    view: View = None,
    orbit: Orbit = 0.0,
    forces: Forces = None,
    charts: Charts = False,
    page: Page = None,
    at_s: At = 0.0,
    screenshot: Screenshot = None,
) -> None:
    """Fly an aircraft in the window, or watch a scenario. With neither, opens the hangar."""
    aircraft = aircraft or ("trainer" if world or launch or program else None)
    create_screen = (
        make_flight_screen_factory(aircraft, world, launch, program)
        if aircraft
        else create_hangar_screen
    )
    open_window(
        create_screen, WindowOptions(size, view, orbit, forces, charts, page, at_s, screenshot)
    )


def handle_replay(
    recording: Path,
    ghost: Annotated[Path | None, typer.Option(help="A second recording, to show with it.")] = None,
    size: Size = "1280x720",
    view: View = None,
    orbit: Orbit = 0.0,
    forces: Forces = None,
    charts: Charts = False,
    page: Page = None,
    at_s: At = 0.0,
    screenshot: Screenshot = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Fly it again with no window, and compare.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Play a recording, or check that it flies the same again."""
    if verify:
        _print_verification(recording, as_json)
    if as_json:
        raise InputError("--json reports on --verify; give both")

    window_options = WindowOptions(size, view, orbit, forces, charts, page, at_s, screenshot)
    open_window(
        make_replay_screen_factory(recording, ghost),
        window_options,
        [recording, ghost or recording],
    )


def _print_verification(recording: Path, as_json: bool) -> None:
    result = verify_recording(Recording(recording))
    if as_json:
        print_json({"passed": result.difference is None, **asdict(result)})
    elif result.difference:
        print(f"{recording}: is not verified: {result.difference}")
    else:
        truncation_note = "" if result.complete else ", up to where the file is truncated"
        print(
            f"{recording}: verified, bit for bit: "
            f"{result.duration_s:g} s and {result.samples} samples{truncation_note}"
        )
    raise typer.Exit(1 if result.difference else 0)
