"""Finds the channels in a CSV: Trimtab's, RCForge's, the game's, a radio's, or any with a map."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...components.channels import CHANNELS
from ...components.inputs import CONTROLS
from ...engine.ecs.fields import Floats
from ...engine.errors import InputError, make_unknown_name_error, prefix_errors
from ...fileio.column_store import ColumnStore
from ...fileio.csv_reader import Table, open_table
from ...fileio.headings import Heading, find_column, find_columns
from ...fileio.units import TIME, find_quantity
from ..scenarios.metrics import NUMBER_PATTERN
from . import game_log, radio_log

MAX_LOG_BYTES = 8 * 2**30
UNITS = {name: channel.unit for name, channel in CHANNELS.items()} | {"distance_m": "m"}
# Headings are compared in lower case, without punctuation.
_TRIMTAB_SIGNATURE_KEYS = {"times", "universaldragn"}
_RCFORGE_SIGNATURE_KEYS = {"time", "altitudem", "airspeedmps"}
_RCFORGE_CHANNELS = {"vtoltiltdeg": "tilt_deg", "vtolreartiltdeg": "rear_tilt_deg"}
_MAPPING_PATTERN = re.compile(
    rf"(.+?)\s*(?:([*/])\s*({NUMBER_PATTERN})\s*(?:([-+])\s*({NUMBER_PATTERN}))?)?", re.I | re.S
)
_TIME_PATTERN = rf"(date ?)?time( ?stamp)?( ?(in )?({'|'.join(TIME.factors)}|utc))?"

ColumnMap = Mapping[str, str] | Iterable[str]


class CsvLog(NamedTuple):
    """The channels of a CSV file, in file order and before cleaning."""

    channels: ColumnStore[str]
    get_line_number: Callable[[int], int]  # of a row
    is_simulated: bool  # written by Trimtab, RCForge or the game, so its times are exact


class _Selection(NamedTuple):
    """A column for a channel. With no `scale`, the unit in its heading is converted."""

    column: int
    scale: float | None = None
    offset: float = 0.0


def read_csv(
    path: Path, columns: ColumnMap, nose: str | None, names: Collection[str], notes: list[str]
) -> CsvLog:
    """Return a CSV file's channels, or at least `names`, and append assumptions to `notes`."""
    mapped = _parse_map(columns)
    header_hint = "time and channels; say which to read, as --map time_s=Time --map altitude_m=Alt"
    table = open_table(
        path, lambda headings: _is_header(headings, mapped), header_hint, MAX_LOG_BYTES
    )
    with prefix_errors(path):
        log = _read_channels(table, mapped, nose, names, notes)
        notes += table.describe_omissions(np.isfinite(log.channels["time_s"]).sum())
        return log


def _normalize_heading(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


_CHANNELS_BY_KEY = {_normalize_heading(name): name for name in UNITS if name != "time_s"}
_UNIT_SUFFIX = re.compile("_(m|mps|deg|dps|kg|n|v|a|mah|s)$")
# For a heading with another unit than its channel's name ends in, as `Altitude (ft)`.
_STEMS = {
    name: _normalize_heading(_UNIT_SUFFIX.sub("", name)) for name in _CHANNELS_BY_KEY.values()
}


def _parse_map(columns: ColumnMap) -> dict[str, str]:
    pairs = (
        columns.items()
        if isinstance(columns, Mapping)
        else (text.partition("=")[::2] for text in columns)
    )
    mapped = {}
    for name, heading in pairs:
        if (channel := name.strip().lower()) not in UNITS:
            raise InputError(f"--map: {make_unknown_name_error('channel', name, UNITS)}")
        if not 0 < len(heading.strip()) < 200 or channel in mapped:
            raise InputError(f"--map: give {channel} one column, as in {channel}=HEADING*SCALE")
        mapped[channel] = heading.strip()
    return mapped


def _find_mapped(headings: list[Heading], text: str) -> list[_Selection]:
    """Return the columns that `HEADING#NTH*SCALE+OFFSET` could mean."""
    match = _MAPPING_PATTERN.fullmatch(text)
    assert match
    scale, offset = float(match[3] or 1), float(match[5] or 0) * (-1 if match[4] == "-" else 1)
    if not scale:
        raise InputError(f"--map: '{text}' has a scale of 0")
    if exact := [
        _Selection(index)
        for index, heading in enumerate(headings)
        if heading.text.lower() == text.lower()
    ]:
        return exact
    name, _, nth = match[1].partition("#")
    with_unit = [
        index
        for index, heading in enumerate(headings)
        if _normalize_heading(heading.text) == _normalize_heading(name)
    ]
    columns = with_unit or [
        index
        for index, heading in enumerate(headings)
        if _normalize_heading(heading.name) == _normalize_heading(name)
    ]
    if nth:
        columns = [
            column for ordinal, column in enumerate(columns, 1) if str(ordinal) == nth.strip()
        ]
    scale = 1 / scale if match[2] == "/" else scale
    return [_Selection(column, scale if match[2] else None, offset) for column in columns]


def _find_channel(heading: Heading) -> str | None:
    """Return the channel that `heading` names. Its unit separates `Pitch (°)` from the control."""
    keys = (_normalize_heading(heading.text), _normalize_heading(heading.name))
    for name, stem in _STEMS.items():
        if keys[1].startswith(stem):
            quantity = find_quantity(UNITS[name])
            unit = heading.find_unit(quantity)
            if unit in quantity.factors and keys[1] in (
                stem,
                stem + _normalize_heading(unit),
                _normalize_heading(name),
            ):
                return name
    return _CHANNELS_BY_KEY.get(keys[0])


def _is_header(headings: list[Heading], mapped: dict[str, str]) -> bool:
    """Return whether `headings` is the header row. A title may also contain the word `time`."""
    keys = {_normalize_heading(heading.text) for heading in headings}
    mapped_names = {name for name, text in mapped.items() if _find_mapped(headings, text)}
    if "times" in keys or "time_s" in mapped_names:
        return True
    return find_column(headings, _TIME_PATTERN) is not None and bool(
        mapped_names or keys >= radio_log.SIGNATURE_KEYS or any(map(_find_channel, headings))
    )


def _read_channels(
    table: Table, mapped: dict[str, str], nose: str | None, names: Collection[str], notes: list[str]
) -> CsvLog:
    """Read the channels of `table`.

    One map is applied to several files, so it never overrides a simulator's or the game's columns.
    """
    selections_by_key: dict[str, list[_Selection]] = {}
    for column, heading in enumerate(table.headings):
        selections_by_key.setdefault(_normalize_heading(heading.text), []).append(
            _Selection(column)
        )
    keys = selections_by_key.keys()
    is_game, is_radio = keys >= game_log.SIGNATURE_KEYS, keys >= radio_log.SIGNATURE_KEYS
    is_rcforge = keys >= _RCFORGE_SIGNATURE_KEYS and "times" not in keys
    is_simulated = (
        is_game or keys >= _TRIMTAB_SIGNATURE_KEYS or (is_rcforge and "distancem" in keys)
    )

    def read_game_column(key: str, start: int, stop: int) -> Floats | None:
        if key not in keys:
            return None
        return table.read_column(
            _require_unique_column(table, selections_by_key[key]).column, start, stop
        )

    channels, candidates = ColumnStore[str](), dict[str, list[_Selection]]()
    if is_game:
        table.load_columns(
            selections_by_key[key][0].column for key in keys & {"times", *game_log.COLUMNS}
        )
        channels.extend(game_log.iterate_channels(read_game_column, table.row_count, nose, notes))
    elif not is_radio:
        candidates = _find_named_columns(table, is_rcforge)
        notes += _describe_unconverted(table, {*candidates, *mapped})
    for name, text in mapped.items():
        if is_simulated and (name == "time_s" or name in candidates or name in channels):
            continue
        if selections := _find_mapped(table.headings, text):
            candidates[name] = selections
        elif name != "time_s" and name not in candidates:
            heading_texts = (heading.text for heading in table.headings)
            problem = f"--map {name}: {make_unknown_name_error('column', text, heading_texts)}"
            if not (is_simulated or (is_radio and name in radio_log.find_channels(table))):
                raise InputError(problem)
            notes.append(problem.partition(";")[0])
    selected = {
        name: _require_unique_column(table, selections)
        for name, selections in candidates.items()
        if name == "time_s" or name in names
    }
    time = selected.pop("time_s", None) or _find_time(
        table, selections_by_key.get("times"), is_rcforge
    )
    columns = [selection.column for selection in (time, *selected.values())]
    columns += radio_log.find_numeric_columns(table) if is_radio else []
    table.load_columns(column for column in columns if not table.is_clock(column))

    if time.scale in (None, 1) or table.is_clock(time.column):
        times_s = table.read_times(time.column, require_unit=False)
    else:
        times_s = table.read_column(time.column)
    channels["time_s"] = times_s = times_s * (time.scale or 1) + time.offset
    radio = radio_log.RadioLog(table, times_s) if is_radio else None
    if radio:
        channels.update(radio.read_channels(set(candidates), notes))
    for name, selection in selected.items():
        values = _read_selection(table, name, selection)
        # Another logger's `Pitch` may be an angle in degrees, not the control.
        if (
            name in CONTROLS
            and not (is_simulated or name in mapped)
            and np.any(abs(values) > 1.001)
        ):
            notes.append(f"its {name} is not a control from -1 to 1, and is left out; use --map")
        elif radio:
            channels[name] = radio.mask_losses(selection.column, values, name)
        else:
            channels[name] = values
    return CsvLog(channels, table.get_line_number, is_simulated)


def _find_named_columns(table: Table, is_rcforge: bool) -> dict[str, list[_Selection]]:
    """Return the candidate columns by channel, preferring those in the channel's unit."""
    exact, converted = dict[str, list[_Selection]](), dict[str, list[_Selection]]()
    for column, heading in enumerate(table.headings):
        key = _normalize_heading(heading.text)
        if name := _find_channel(heading) or (_RCFORGE_CHANNELS.get(key) if is_rcforge else None):
            (exact if key == _normalize_heading(name) else converted).setdefault(name, []).append(
                _Selection(column)
            )
    return converted | exact


def _describe_unconverted(table: Table, names: set[str]) -> list[str]:
    """Return a note for each column named as a channel not in `names`, but in an unknown unit."""
    stems = set(_STEMS.values()) - {_STEMS.get(name) for name in names}
    return [
        f"{heading.text:.40} is left out, as its unit cannot be converted; use --map with a scale"
        for heading in table.headings
        if heading.unit and _normalize_heading(heading.name) in stems
    ]


def _read_selection(table: Table, name: str, selection: _Selection) -> Floats:
    if selection.scale is not None:
        return table.read_column(selection.column) * selection.scale + selection.offset
    heading, quantity = table.headings[selection.column], find_quantity(UNITS[name])
    unit = table.get_unit(selection.column, quantity)
    if unit and unit not in quantity.factors:
        raise InputError(
            f"{heading.text:.40}: '{unit}' cannot be converted for {name}; give a scale, "
            f'as --map "{name}={heading.text:.40}*SCALE"'
        )
    return table.read_quantity(selection.column, quantity)


def _find_time(
    table: Table, seconds_columns: list[_Selection] | None, is_rcforge: bool
) -> _Selection:
    """Select the time column. Reject a bare number under `Time`, as its unit is ambiguous."""
    if seconds_columns:
        return _require_unique_column(table, seconds_columns)
    if not (columns := find_columns(table.headings, _TIME_PATTERN)):
        raise InputError("has no column of time; name it, as --map time_s=HEADING")
    for column in columns:
        if is_rcforge or table.is_clock(column) or table.get_unit(column, TIME):
            return _Selection(column)
    text = table.headings[columns[0]].text
    raise InputError(
        f"{text:.40} has no unit; give --map time_s={text:.40} for seconds, "
        "with /1000 after it for milliseconds, or *86400 for days"
    )


def _require_unique_column(table: Table, selections: list[_Selection]) -> _Selection:
    if len(selections) > 1:
        heading = table.headings[selections[0].column].text
        raise InputError(f"two columns are called '{heading:.60}'; rename one")
    return selections[0]
