"""Warnings about the blocks of mods that Trimtab does not know."""

from collections.abc import Iterable

from ...engine.errors import InputWarning
from ...game.catalog import Block

# The prefix of `mod/name`, for a real block whose id the catalog would reject.
PLACEHOLDER_PREFIX = "unknown:"
_KEYWORDS_BY_PART = {
    "an engine": {"engine", "motor", "thruster", "turbine", "jet", "rocket", "propeller", "rotor"},
    "a wing": {"wing", "wings", "sail", "airfoil", "aerofoil", "aileron", "flap", "elevon"},
    "a balloon": {"envelope", "balloon", "burner"},
}


class UnknownBlockWarning(InputWarning):
    """A craft has a block that is in neither the block table nor `rules.blocks`."""


def get_original_id(block: Block) -> str:
    """Return the id of `block` in the game, without PLACEHOLDER_PREFIX."""
    name = block.id.removeprefix(PLACEHOLDER_PREFIX)
    return name if name == block.id else name.replace("/", ":", 1)


def describe_unknown_parts(blocks: Iterable[Block]) -> list[str]:
    """Return a warning for each unknown block whose name suggests an engine, wing or balloon."""
    names = sorted({get_original_id(block) for block in blocks if not block.is_known})
    return [
        f"{name} looks like {part}, but is not known and does nothing; "
        "describe it under `rules.blocks`"
        for name in names
        for part, keywords in _KEYWORDS_BY_PART.items()
        if keywords.intersection(name.partition(":")[2].split("_")[-2:])
    ]
