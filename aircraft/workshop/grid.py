"""An index from each cell of a block craft to the entry that fills it."""

import json
import re
import warnings
from collections.abc import Iterable
from functools import cached_property, lru_cache
from itertools import product

from ...components.craft import Craft
from ...engine.ecs.entities import EntityGroup, EntityWorld
from ...engine.errors import InputError
from ...game.catalog import Block, Catalog
from ...worlds.world_file import load_world
from ..blocks.format import BlockCraft
from ..blocks.layout import AIR_IDS
from ..definition import Definition, parse_aircraft
from .rc_data import Data, find_unused_id

MAX_EDITABLE_BLOCKS = 200_000
Cell = tuple[int, int, int]
_PLAIN_KEYS = {"block", "at", "to", "note"}


def make_empty_craft(name: str = "New craft") -> Data:
    """Return a craft with no blocks, which is valid only as a draft."""
    return {"kind": "blocks", "format": 1, "name": name, "nose": "north", "blocks": []}


def iter_cells(entry: Data) -> Iterable[Cell]:
    """Return the cells of the box of `entry`."""
    if not entry.get("to"):
        return (tuple(entry["at"]),)  # pyright: ignore[reportReturnType]
    x, y, z = (
        range(min(ends), max(ends) + 1) for ends in zip(entry["at"], entry["to"], strict=True)
    )
    if len(x) * len(y) * len(z) > MAX_EDITABLE_BLOCKS:
        raise _make_size_error()
    return product(x, y, z)


class Grid:
    """A read-only index of `craft`, which is in the form that `BlockCraft.plain` returns."""

    def __init__(self, craft: Data) -> None:
        self.craft, self.entries = craft, dict[Cell, Data]()
        self.catalog = _make_catalog(json.dumps(craft.get("rules", {})))
        self.blocks = {
            text: self.catalog.get_block(text) for text in {e["block"] for e in craft["blocks"]}
        }
        air = {text for text, block in self.blocks.items() if block.id in AIR_IDS}
        for entry in craft["blocks"]:
            for cell in iter_cells(entry):
                self.entries[cell] = entry
            if len(self.entries) > MAX_EDITABLE_BLOCKS:
                raise _make_size_error()
        if air:
            self.entries = {
                c: entry for c, entry in self.entries.items() if entry["block"] not in air
            }

    def get_block(self, cell: Cell) -> Block:
        """Return the block at `cell`, or raise InputError if the cell is empty."""
        return self.blocks[self.get_entry(cell)["block"]]

    def get_entry(self, cell: Cell) -> Data:
        """Return the entry that fills `cell`, or raise InputError if the cell is empty."""
        if cell not in self.entries:
            raise InputError(f"there is no block at {list(cell)}")
        return self.entries[cell]

    @cached_property
    def cells_by_id(self) -> dict[str, Cell]:
        """One cell of each entry that has an id."""
        return {entry["id"]: cell for cell, entry in self.entries.items() if entry.get("id")}

    @property
    def lateral_axis(self) -> int:
        """The index of the grid axis along the wings: 0 for X or 2 for Z."""
        return 0 if self.craft["nose"] in ("north", "south") else 2

    def find_unused_id(self, stem: str, reserved_ids: Iterable[str] = ()) -> str:
        """Return `stem`, numbered if an entry or `reserved_ids` already has that id."""
        used_ids = {entry.get("id") for entry in self.craft["blocks"]} | set(reserved_ids)
        return find_unused_id(stem, "_", used_ids)

    def check_craft(self) -> None:
        """Raise the InputError that a full build would, building only working and wired blocks."""
        if not any(self.blocks[entry["block"]].mass for entry in self.entries.values()):
            raise InputError("a craft needs one block that has mass")
        working_states = {
            text for text, block in self.blocks.items() if block.role not in ("", "sail")
        }
        wired_entries = [
            e
            for e in self.craft["blocks"]
            if e["block"] in working_states or not e.keys() <= _PLAIN_KEYS
        ]
        wired_ids = {id(entry) for entry in wired_entries}
        covered = (cell for entry in wired_entries for cell in iter_cells(entry))
        air_entries = [
            {"block": "air", "at": c} for c in covered if id(self.entries.get(c)) not in wired_ids
        ]
        if wired_entries:
            _check_wiring(json.dumps(self.craft | {"blocks": wired_entries + air_entries}))


def _make_size_error() -> InputError:
    return InputError(f"the workshop takes craft of up to {MAX_EDITABLE_BLOCKS:,} blocks")


@lru_cache(maxsize=8)
def _make_catalog(rules_json: str) -> Catalog:
    placeholder_craft = make_empty_craft() | {
        "rules": json.loads(rules_json),
        "blocks": [{"block": "air", "at": (0, 0, 0)}],
    }
    definition = Definition(BlockCraft.parse(placeholder_craft), "")
    return definition.get_rules(load_world(definition.default_world)).make_catalog()


@lru_cache(maxsize=8)
def _check_wiring(craft_json: str) -> None:
    craft = json.loads(craft_json)
    min_y = min(min(e["at"][1], (e.get("to") or e["at"])[1]) for e in craft["blocks"])
    craft["blocks"].append({"block": "stone", "at": (0, min_y - 1, 0)})  # a build needs mass
    try:
        with warnings.catch_warnings(action="ignore"):
            definition = parse_aircraft(craft, "craft", None)
            definition.build_entities(
                EntityGroup(EntityWorld(), Craft()), load_world(definition.default_world)
            )
    except InputError as error:  # the entry indices differ from the file's, so remove them
        raise InputError(
            re.sub(r"^craft: (blocks\[\d+\]\.? ?(\((.*?)\))?)?", r"\3", str(error))
        ) from None
