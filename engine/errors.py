"""The errors that users see. Each is one message, complete without a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from .text import replace_control_characters


class _SanitizedError(Exception):
    """An exception whose message quotes users' files, and may be printed to a terminal."""

    def __str__(self) -> str:
        return replace_control_characters(super().__str__())


class InputError(_SanitizedError, ValueError):
    """Invalid input. The message names the file, the location in it and the remedy."""


class InputWarning(_SanitizedError, UserWarning):
    """Input that is used, but may not mean what its author thought."""


@contextmanager
def prefix_errors(location: object) -> Iterator[None]:
    """Prefix the message of any InputError raised inside the block with `location`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def find_closest_match(name: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Return the one of `choices` that `name` probably misspells, ignoring case, or None."""
    choices_by_lowercase = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(
        name[:200].lower(), choices_by_lowercase, n=1, cutoff=cutoff
    )
    return choices_by_lowercase[matches[0]] if matches else None


def make_unknown_name_error(category: str, name: str, choices: Iterable[str]) -> InputError:
    """Return an error for a `name` that is not in `choices`, with the closest match or a list."""
    names = list(choices)
    if match := find_closest_match(name, names):
        hint = f"did you mean '{match}'?"
    elif names:
        hint = "use one of: " + ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    else:
        hint = "there are none"
    return InputError(f"unknown {category} '{name[:200]}'; {hint}")
