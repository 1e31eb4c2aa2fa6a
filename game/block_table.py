"""The bundled table of the game's blocks."""

import re
import tomllib
from functools import cache
from typing import Any

from ..fileio.input_files import PACKAGE

TABLE_PATH = PACKAGE / "assets" / "game" / "blocks.toml"
# The keys of a BlockOverride. The bundled table is not validated at run time, because building
# the schema takes longer than loading the table; a test validates it.
Rule = dict[str, Any]


class BlockTable:
    """The contents of blocks.toml, with its name patterns expanded."""

    def __init__(self) -> None:
        data = tomllib.loads(TABLE_PATH.read_text(encoding="utf-8"))
        self._expansions: dict[str, list[str]] = {}
        for name, patterns in data["words"].items():
            self._expansions[name] = self._expand_patterns(patterns)
        self.default_rule: Rule = data["ordinary"]
        self.renamed_ids: dict[str, str] = data["renamed"]
        self.tire_radii_m: dict[str, float] = {
            f"{mod}:{name}": radius
            for mod, radii in data["tires"].items()
            for name, radius in radii.items()
        }
        self.fallback_rules = [
            (tuple(self._expand_patterns(rule.pop("endings"))), rule) for rule in data["guess"]
        ]
        self.mods: set[str] = set()
        self.rules: dict[str, list[Rule]] = {}
        for rule in data["family"]:
            for mod, patterns in rule.pop("ids").items():
                self.mods.add(mod)
                for name in self._expand_patterns(patterns):
                    self.rules.setdefault(f"{mod}:{name}", []).append(rule)

    def _expand_patterns(self, patterns: str) -> list[str]:
        names: list[str] = []
        for pattern in patterns.split():
            first, *rest = re.split("[{}]", pattern)
            stems = [first]
            for choice, suffix in zip(rest[::2], rest[1::2], strict=True):
                alternatives = choice.split(",") if "," in choice else self._expansions[choice]
                stems = [
                    stem + alternative + suffix for stem in stems for alternative in alternatives
                ]
            names += stems
        return names

    def find_fallback_rules(self, block_id: str) -> list[Rule]:
        """Return the rule for an unlisted `block_id`, chosen by its suffix, or an empty list."""
        return next(
            ([rule] for suffixes, rule in self.fallback_rules if block_id.endswith(suffixes)), []
        )


load_block_table = cache(BlockTable)
