"""The game's key names and their GLFW key codes."""

from string import ascii_lowercase

from ..engine.errors import make_unknown_name_error

_DIGIT_NAMES = "zero one two three four five six seven eight nine"
# The names of keys with consecutive codes, by the first code of each range.
_KEY_RANGES = {
    32: "space",
    39: "apostrophe",
    44: f"comma minus period slash {_DIGIT_NAMES}",
    59: "semicolon",
    61: "equals",
    65: " ".join(ascii_lowercase) + " leftBracket backslash rightBracket",
    96: "grave",
    257: "enter tab backspace insert delete right left down up pageUp pageDown home end",
    280: "capsLock scrollLock numLock printScreen pause",
    290: " ".join(f"f{number}" for number in range(1, 26)),
    320: " ".join(f"numPad{digit}" for digit in range(10))
    + " numPadDecimal numPadDivide numPadMultiply numPadSubtract numPadAdd numPadEnter numPadEqual",
    340: "leftShift leftCtrl leftAlt leftSuper rightShift rightCtrl rightAlt",
    348: "menu",
}
KEY_CODES = {
    name: code
    for first, names in _KEY_RANGES.items()
    for code, name in enumerate(names.split(), first)
}
_LOWERCASE_KEY_CODES = {name.lower(): code for name, code in KEY_CODES.items()}
_UNSHIFTED = str.maketrans('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./")


def get_key_code(name: str) -> int:
    """Return the code of the key with this `name` in the `keys` API, ignoring case."""
    if (code := _LOWERCASE_KEY_CODES.get(name.strip().lower())) is None:
        raise make_unknown_name_error("key", name, KEY_CODES)
    return code


def find_character_key(character: str) -> int | None:
    """Return the code of the US keyboard's key for `character`, or None if it has none."""
    if character in "\n\t":
        return KEY_CODES["enter" if character == "\n" else "tab"]
    return ord(character.translate(_UNSHIFTED).upper()) if " " <= character <= "~" else None
