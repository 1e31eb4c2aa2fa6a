"""Maps pygame key codes to the game's key names."""

import pygame

from ...computer.keyboard import KEY_CODES, find_character_key

_NAMES_BY_CODE = {code: name for name, code in KEY_CODES.items()}
_NAMES_BY_PYGAME_NAME = {name.lower(): name for name in KEY_CODES} | {
    "return": "enter",
    "enter": "numPadEnter",
}
_NAMES_BY_PYGAME_NAME |= {f"[{digit}]": f"numPad{digit}" for digit in range(10)}


def get_game_key_name(key: int) -> str | None:
    """Return the `keys` API name of the pygame code `key`, or None if the game has none."""
    name = pygame.key.name(key)
    return (
        _NAMES_BY_CODE.get(find_character_key(name) or 0)
        if len(name) == 1
        else _NAMES_BY_PYGAME_NAME.get(name.replace(" ", ""))
    )
