"""`trimtab list`."""

from functools import partial
from itertools import takewhile
from typing import Annotated

import typer

from ..engine.errors import make_unknown_name_error
from ..fileio.files import read_table, read_text
from ..fileio.resources import (
    AIRCRAFT,
    CHALLENGES,
    PARTS,
    PROGRAMS,
    SCENARIOS,
    WORLDS,
    ResourceDirectory,
)
from .output import AsJson, print_columns, print_json
lazy from ..components.channels import CHANNELS

Rows = list[dict[str, str]]


def _list_resources(resource_directory: ResourceDirectory) -> Rows:
    return [
        {
            "name": name,
            "description": read_table(resource_directory.find_path(name)).get("description", ""),
        }
        for name in resource_directory.list_names()
    ]


def _list_programs() -> Rows:
    """Return each bundled program, with its leading comment as the description."""
    rows = []
    for name in PROGRAMS.list_names():
        comment = takewhile(
            lambda line: line.startswith("-- "), read_text(PROGRAMS.find_path(name)).splitlines()
        )
        rows.append({"name": name, "description": " ".join(line[3:] for line in comment)})
    return rows


def _list_parts() -> Rows:
    return [
        {
            "name": entry["id"],
            "type": entry["type"],
            "description": f"{entry['description']} (estimate)"
            if not entry.get("sources")
            else entry["description"],
        }
        for entry in read_table(PARTS)["entries"]
    ]


def _list_channels() -> Rows:
    return [
        {"name": name, "unit": channel.unit, "description": channel.description}
        for name, channel in CHANNELS.items()
    ]


_SECTIONS = {
    "aircraft": partial(_list_resources, AIRCRAFT),
    "worlds": partial(_list_resources, WORLDS),
    "scenarios": partial(_list_resources, SCENARIOS),
    "challenges": partial(_list_resources, CHALLENGES),
    "programs": _list_programs,
    "parts": _list_parts,
    "channels": _list_channels,
}


def handle_list(
    what: Annotated[str | None, typer.Argument(help=", ".join(_SECTIONS))] = None,
    as_json: AsJson = False,
) -> None:
    """List what is bundled, such as aircraft, worlds and parts, and the channels."""
    if what is not None and what.lower() not in _SECTIONS:
        raise make_unknown_name_error("list", what, _SECTIONS)
    sections = {title: _SECTIONS[title]() for title in ([what.lower()] if what else _SECTIONS)}
    if as_json:
        print_json(sections)
        return
    for title, items in sections.items():
        print(title)
        print_columns([text.split(". ")[0].rstrip(".") for text in item.values()] for item in items)
