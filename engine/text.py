"""Makes text from users' files safe to display."""

import json
import re

# C0 controls but tab and line feed; DEL and C1 controls; bidirectional overrides and isolates; and
# the surrogates and non-characters that UTF-8 or XML cannot hold.
_CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def replace_control_characters(text: str) -> str:
    """Return `text` with "?" for each character that a terminal, font or SVG cannot display."""
    return _CONTROL_CHARACTERS.sub("?", text)


def dump_json(value: object, indent: int | None = None) -> str:
    """Return `value` as JSON in which letters stay readable and control characters are escaped."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    return _CONTROL_CHARACTERS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
