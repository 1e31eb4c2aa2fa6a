"""Writes schematics as the game does."""

import nbtlib
import pytest

from trimtab.aircraft.schematic.importer import import_schematic
from trimtab.game.states import parse_state


def to_nbt_tag(value):
    if isinstance(value, nbtlib.Base):
        return value
    if isinstance(value, dict):
        return nbtlib.Compound({key: to_nbt_tag(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return nbtlib.List([to_nbt_tag(item) for item in value])
    return {int: nbtlib.Int, float: nbtlib.Double, str: nbtlib.String}[type(value)](value)


def make_palette_entry(text):
    name, properties = parse_state(text)
    return {"Name": name, "Properties": properties}


def make_structure(blocks, entities=(), **extra_tags):
    """Return a structure's root tag.

    Each of `blocks` is a state, a cell and an optional block entity.
    """
    states = list(dict.fromkeys(state for state, *_ in blocks))
    block_tags = [
        {"pos": cell, "state": states.index(state), **({"nbt": data[0]} if data else {})}
        for state, cell, *data in blocks
    ]
    palette = [make_palette_entry(state) for state in states]
    return {"blocks": block_tags, "palette": palette, "entities": list(entities), **extra_tags}


class SchematicWriter:
    """Saves schematics in `directory`. Calling it saves the given blocks and imports them."""

    make_structure, make_palette_entry = (
        staticmethod(make_structure),
        staticmethod(make_palette_entry),
    )

    def __init__(self, directory):
        self.directory = directory

    def save_schematic(self, root, name="craft.nbt"):
        nbtlib.File(to_nbt_tag(root), gzipped=True).save(self.directory / name)
        return self.directory / name

    def __call__(self, *blocks, entities=(), wiring=None, nose=None, **extra_tags):
        if wiring:
            (self.directory / "craft.wiring.toml").write_text(wiring)
        return import_schematic(
            self.save_schematic(make_structure(blocks, entities, **extra_tags)), nose
        )


@pytest.fixture
def import_blocks(tmp_path):
    return SchematicWriter(tmp_path)
