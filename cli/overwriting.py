"""Requires `--force`, or confirmation on a terminal, before a command replaces a file."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ..engine.text import replace_control_characters
from ..fileio.atomic_write import confirm_overwrites

_FORCE = inspect.Parameter(
    "force",
    inspect.Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[bool, typer.Option("--force", "-f", help="Replace files that exist.")],
)


def add_force_option(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap `command` so that it takes `--force`, and otherwise confirms each overwrite."""

    @wraps(command)
    def run_command(force: bool, **options: Any) -> None:
        with confirm_overwrites(lambda path: force or _confirm_overwrite(path)):
            command(**options)

    signature = inspect.signature(command)
    vars(run_command)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), _FORCE]
    )
    return run_command


def _confirm_overwrite(path: Path) -> bool:
    is_interactive = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))
    # `input` writes its prompt directly to the terminal, bypassing the filter on sys.stdout.
    return is_interactive and typer.confirm(
        replace_control_characters(f"{path} exists. Replace it?")
    )
