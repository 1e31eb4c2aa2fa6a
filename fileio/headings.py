"""The heading of a table's column: its name, and the unit that it gives."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from ..engine.errors import InputError
from .units import QUANTITIES, Quantity

_BRACKETED = re.compile(r"[(\[{]([^)\]}]{0,20})[)\]}]")
_UNIT_WORD = re.compile(r"\b(?:[ck]?m|ft|deg|rad)/\w+|°/s|[^\W\d_]+|[%°]")
_JOINED_NAME = re.compile(
    r"^(current|voltage|power|thrust|time(stamp)?|capacity|alpha|alt(itude)?)"
)
# A single letter may be a label, as in `Thrust A`; and these words are more often not units.
_UNAMBIGUOUS_UNITS = {unit for quantity in QUANTITIES for unit in quantity.factors if len(unit) > 1}
_UNAMBIGUOUS_UNITS = _UNAMBIGUOUS_UNITS - {"min", "second", "day", "cm"} | {"%"}


class Heading(NamedTuple):
    """The heading of one column."""

    text: str  # as it is written
    name: str  # the words outside brackets, in lower case, separated by single spaces
    unit: str  # from the last brackets or the row of units, in lower case

    @classmethod
    def parse(cls, text: str) -> Heading:
        """Split the text of a header cell into a name and a unit."""
        lower = _normalize_text(text)
        unit = ["", *_BRACKETED.findall(lower)][-1]
        words = re.findall(r"[^\W_]+|%", _BRACKETED.sub(" ", lower))
        return cls(text.strip(), " ".join(words), normalize_unit(unit))

    def find_unit(self, quantity: Quantity) -> str:
        """Return the unit that the heading gives, or "". It need not be a unit of `quantity`."""
        lower = _normalize_text(self.text)
        if self.unit:
            bracketed = [self.unit, *map(normalize_unit, _BRACKETED.findall(lower))]
            return next((unit for unit in bracketed if unit in quantity.factors), self.unit)
        words = [_JOINED_NAME.sub("", word) for word in reversed(_UNIT_WORD.findall(lower))]
        matches = [word for word in words if word in quantity.factors]
        return next(iter(matches or [word for word in words if word in _UNAMBIGUOUS_UNITS]), "")

    def get_factor(self, unit: str, quantity: Quantity) -> float:
        """Return the size of this column's `unit` in the base unit of `quantity`, or refuse it."""
        if unit not in quantity.factors:
            problem = f"'{unit}' is not a unit that can be converted" if unit else "has no unit"
            raise InputError(
                f"{self.text:.40}: {problem}; give {quantity.name} in {quantity.examples}"
            )
        return quantity.factors[unit]


def normalize_unit(text: str) -> str:
    """Return a unit as `units.py` spells it."""
    return re.sub(r"^in |[\s·*]|\.$", "", _normalize_text(text).strip())


def find_columns(headings: Sequence[Heading], *patterns: str) -> list[int]:
    """Return the columns whose whole name matches the first of `patterns` that any does."""
    for pattern in patterns:
        if columns := [
            index for index, heading in enumerate(headings) if re.fullmatch(pattern, heading.name)
        ]:
            return columns
    return []


def find_column(headings: Sequence[Heading], *patterns: str) -> int | None:
    """Return the first of `find_columns`, or None."""
    return next(iter(find_columns(headings, *patterns)), None)


def _normalize_text(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:200]).lower().replace("α", "alpha")
