"""Parses the numbers in table cells, with any decimal mark, digit grouping and unit suffix."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from ..engine.errors import InputError

_QUANTITY = re.compile(r"([-+]?[\d.,][\d.,' ]{0,40}(?:e[-+]?\d{1,3})?) ?([a-zμ%°/]{0,4})")
_NEGATIVE = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")  # accounting notation
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*")
_KEYWORD_VALUES: dict[str, float] = dict.fromkeys(
    ("", "-", "--", "—", "–", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"), math.nan
)
_KEYWORD_VALUES |= {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}


def parse_number(cell: str, decimal_mark: str | None, unit: str) -> float:
    """Return the number in `cell`, or NaN if it is blank.

    `decimal_mark` is None if unknown. `unit` is the only unit suffix that is accepted.
    """
    if (text := normalize_cell(cell)) in _KEYWORD_VALUES:
        return _KEYWORD_VALUES[text]
    if quantity := _QUANTITY.fullmatch(text):
        if quantity[2] not in ("", unit):
            raise InputError(
                f"'{cell:.30}' is in another unit than its column; use one unit throughout"
            )
        digits = re.sub("[' ]", "", quantity[1])
        if not decimal_mark and "," in digits and _GROUPED.fullmatch(digits):
            raise InputError(
                f"'{cell:.30}' may be thousands or decimals; "
                "use a point for decimals, and no separator for thousands"
            )
        integer_part, mark, fraction_part = digits.partition(decimal_mark or ".")
        if _GROUPED.fullmatch(integer_part):
            digits = (
                integer_part.replace("." if decimal_mark == "," else ",", "") + mark + fraction_part
            )
        with suppress(ValueError):
            if math.isfinite(value := float(digits.replace(",", "."))):
                return value
    raise InputError(f"'{cell:.30}' is not a number")


def parse_unit(cell: str) -> str:
    """Return the unit suffix of a cell such as `50 %`, or "".

    The suffixes of `1.2k` and `3M` may be multipliers, so they are not returned.
    """
    quantity = _QUANTITY.fullmatch(normalize_cell(cell))
    return quantity[2] if quantity and quantity[2] not in ("k", "m") else ""


def detect_decimal_mark(cells: Iterable[str], is_semicolon_separated: bool) -> str | None:
    """Return the decimal mark of the first unambiguous cell, or None if it is unknown.

    A cell such as `1.250` implies a point, unless `is_semicolon_separated`.
    """
    has_point = False
    for cell in cells:
        if quantity := _QUANTITY.fullmatch(normalize_cell(cell)):
            marks = re.findall("[.,]", digits := quantity[1].strip())
            if len(set(marks)) > 1 or (len(marks) == 1 and not _GROUPED.fullmatch(digits)):
                return marks[-1]
            has_point |= marks == ["."]
    return "." if has_point and not is_semicolon_separated else None


def is_blank(text: str) -> bool:
    """Return whether `text`, from `normalize_cell`, stands for a missing sample."""
    return math.isnan(_KEYWORD_VALUES.get(text, 0.0))


def normalize_cell(cell: str) -> str:
    """Return `cell` in lower case, with ASCII spaces and signs."""
    text = unicodedata.normalize("NFKC", cell[:80]).lower().translate({0x2212: "-", 0x2019: "'"})
    text = " ".join(text.split()).strip("'")
    return f"-{match[1] or match[2]}" if (match := _NEGATIVE.fullmatch(text)) else text
