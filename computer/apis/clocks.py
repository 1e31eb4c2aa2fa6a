"""The label, clocks and calendar of `os`."""

import calendar
import re
import time
from typing import TYPE_CHECKING, Any

from ...components.world import TICKS_PER_S
from ..binding import Api, ProgramError, Table, encode_lua_string, lua, require_finite

if TYPE_CHECKING:
    from ..machine import Computer

START_UTC_S = calendar.timegm((2026, 1, 1, 12, 0, 0))  # fixed, so that flights are deterministic
START_TICKS = 30_000  # of the game's calendar: day 1, at 06:00


class Os(Api):
    """The `os` functions that Python implements. Every clock follows simulated time."""

    def __init__(self, computer: Computer) -> None:
        self._computer, self._context = computer, computer.node.context

    @lua
    def get_computer_id(self) -> int:
        """Return the computer's numeric id."""
        return self._computer.id

    @lua
    def get_computer_label(self) -> str | None:
        """Return the label, or None if there is none."""
        return self._computer.label

    @lua
    def set_computer_label(self, label: str | None) -> None:
        """Set the label to the first 32 bytes of `label`, or clear it."""
        self._computer.label = label[:32] if label else None

    @lua
    def epoch(self, locale: str | None) -> int:
        """Return the milliseconds since the epoch of `locale`: "ingame", "utc" or "local"."""
        if self._is_ingame_locale(locale):
            return (START_TICKS + self._context.ticks) * 3600
        return START_UTC_S * 1000 + self._context.ticks * (1000 // TICKS_PER_S)

    @lua
    def time(self, locale: Any) -> float:
        """Return the time of day in hours, or the Unix time of a date table."""
        if isinstance(locale, dict):
            return _to_timestamp(locale)
        return self.epoch(locale) % 86_400_000 / 3_600_000

    @lua
    def day(self, locale: str | None) -> int:
        """Return the whole days since the epoch of `locale`."""
        return self.epoch(locale) // 86_400_000

    @lua
    def date(self, format_string: str | None, utc_s: float | None) -> Any:
        """Format `utc_s`, or the current time, as strftime does. "*t" returns a table."""
        format_string = (format_string or "%c").removeprefix("!")[:1000]
        try:
            now = time.gmtime(self.epoch("utc") // 1000 if utc_s is None else require_finite(utc_s))
        except OverflowError, OSError:
            raise ProgramError("time is out of range") from None
        if format_string == "*t":
            names = ("year", "month", "day", "hour", "min", "sec")
            days = {"wday": (now.tm_wday + 1) % 7 + 1, "yday": now.tm_yday, "isdst": False}
            return {**dict(zip(names, now, strict=False)), **days}

        def format_specifier(match: re.Match[str]) -> str:
            if not match[1] or match[1] not in "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%":
                raise ProgramError(f"bad argument #1: invalid conversion specifier '{match[0]}'")
            return encode_lua_string(time.strftime(match[0], now))

        return re.sub("%(.?)", format_specifier, format_string)

    def _is_ingame_locale(self, locale: Any) -> bool:
        if (name := str(locale or "ingame").lower()) not in ("ingame", "utc", "local"):
            raise ProgramError("Unsupported operation")
        return name == "ingame"


def _to_timestamp(date: Table) -> int:
    fields = {"year": None, "month": None, "day": None, "hour": 12, "min": 0, "sec": 0}
    try:
        return calendar.timegm(
            tuple(int(date.get(key, default)) for key, default in fields.items())
        )
    except TypeError, ValueError, OverflowError:
        raise ProgramError("the date needs a valid year, month and day") from None
