"""Replaces the value at a key path in a file's parsed data."""

from typing import Any

from ..engine.errors import InputError, make_unknown_name_error


def replace_value(data: Any, path: list[str], value: Any) -> Any:
    """Return a copy of `data` with `value` at `path`. A list item is selected by index or id."""
    if not path:
        return value
    segment, *remaining_path = path
    if isinstance(data, list):
        index = _find_item_index(data, segment)
        return [
            *data[:index],
            replace_value(data[index], remaining_path, value),
            *data[index + 1 :],
        ]
    if not isinstance(data, dict):
        raise InputError(f"{data!r:.40} is one value, and has no '{segment}' inside it")
    key = next((key for key in data if key.lower() == segment.lower()), segment)
    return {**data, key: replace_value(data.get(key, {}), remaining_path, value)}


def _find_item_index(items: list[Any], key: str) -> int:
    if key.isdecimal():
        if len(key) > 9 or int(key) >= len(items):
            raise InputError(f"there is no item {key:.12}; count from 0, up to {len(items) - 1}")
        return int(key)
    index_by_id = {
        str(item.get("id") or item.get("name")): index
        for index, item in enumerate(items)
        if isinstance(item, dict) and (item.get("id") or item.get("name"))
    }
    if key not in index_by_id:
        raise make_unknown_name_error("id", key, index_by_id)
    return index_by_id[key]
