"""An aircraft's inputs, and the mixers that read them."""

from collections.abc import Mapping

from ..components.body import Frame
from ..components.craft import Craft
from ..components.inputs import CONTROLS, Input, Mixer, Term
from ..engine.errors import make_unknown_name_error
from ..game.rules import Rules


def initialize_craft(craft: Craft, rules: Rules) -> None:
    """Give `craft` its hull frame, the pilot's controls and the constants of `rules`."""
    craft.update(frames=[Frame()])
    for name, (low, high) in CONTROLS.items():
        craft.inputs.append(Input(name=name, minimum=low, maximum=high))
    rules.fill_component(craft.rules)


def index_inputs(craft: Craft) -> dict[str, int]:
    """Return the row index of each input that a file can name."""
    return {row.name: row.row_index for row in craft.inputs if not row.internal}


def find_input_index(craft: Craft, name: str) -> int:
    """Return the row index of the input `name`, or raise InputError."""
    return _get_input_index(index_inputs(craft), name)


def connect_mixer(
    input_indices: Mapping[str, int], mixer: Mixer, gains: Mapping[str, float]
) -> None:
    """Set the terms and the offset of `mixer`.

    `input_indices` is from `index_inputs`. `gains` is keyed by input name, and may have an
    `offset`.
    """
    terms = [
        Term(input=_get_input_index(input_indices, name), gain=gain)
        for name, gain in gains.items()
        if gain and name != "offset"
    ]
    mixer.offset = gains.get("offset", 0.0)
    if terms or mixer.terms:
        mixer.update(terms=terms)


def _get_input_index(input_indices: Mapping[str, int], name: str) -> int:
    if name not in input_indices:
        raise make_unknown_name_error("control", name, input_indices)
    return input_indices[name]
