"""The window's persistent settings, stored in the user's configuration directory."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import ConfigDict, Field

from ..engine.errors import InputError, prefix_errors
from ..fileio.atomic_write import reserve_output, write_atomically
from ..fileio.files import read_table
from ..fileio.schema import ANY_CASE, LowercaseStr, Schema
from .pilot.profile import ControllerProfile

MAX_RECENT_FILES = 6


def get_config_directory() -> Path:
    """Return $TRIMTAB_HOME if it is set, or else the platform's configuration directory."""
    return Path(os.environ.get("TRIMTAB_HOME") or platformdirs.user_config_dir("trimtab", False))


def get_data_directory() -> Path:
    """Return $TRIMTAB_HOME if it is set, or else the platform's data directory."""
    return Path(os.environ.get("TRIMTAB_HOME") or platformdirs.user_data_dir("trimtab", False))


class Settings(Schema):
    """The contents of settings.json."""

    model_config = ConfigDict(frozen=False)

    format: Literal[1] = 1
    view: LowercaseStr = "split"
    forces: Annotated[Literal["off", "grouped", "parts"], ANY_CASE] = "off"
    panels: list[LowercaseStr] = Field(default_factory=list)
    charts: Annotated[list[LowercaseStr], Field(max_length=4)] = Field(
        default_factory=lambda: ["height_m", "airspeed_mps", "pitch_deg"]
    )
    sound: bool = True
    keys: dict[LowercaseStr, str] = Field(default_factory=dict)  # non-default bindings, by action
    controllers: dict[str, ControllerProfile] = Field(default_factory=dict)
    aircraft: LowercaseStr = "trainer"
    recent: list[str] = Field(default_factory=list)
    best: dict[str, float] = Field(default_factory=dict)  # by challenge

    def add_recent_file(self, path: Path) -> None:
        """Move `path` to the front of `recent`, which is limited to MAX_RECENT_FILES."""
        self.recent = list(dict.fromkeys([str(path.resolve()), *self.recent]))[:MAX_RECENT_FILES]


class SettingsFile:
    """Loads and saves `settings`. With `is_disabled`, it uses defaults and writes nothing.

    An unreadable file is never overwritten: `error_message` holds the cause, and defaults are used.
    """

    def __init__(self, is_disabled: bool = False) -> None:
        self.path, self.error_message, self._is_disabled = (
            get_config_directory() / "settings.json",
            "",
            is_disabled,
        )
        try:
            self.settings = Settings() if is_disabled else self._read_settings()
        except InputError as error:
            self.settings = Settings()
            self.error_message = f"{error}\nSettings are not saved until it is fixed or deleted."
        self._saved = self.settings.model_dump(mode="json")

    def save_changes(self) -> None:
        """Write only the values that this window changed, preserving other windows' changes."""
        current = self.settings.model_dump(mode="json")
        if current == self._saved or self.error_message or self._is_disabled:
            return
        with reserve_output(self.path, create_directory=True):
            stored = self._read_settings().model_dump(mode="json")
            merged = _apply_changes(stored, self._saved, current)
            for key in ("best", "controllers", "keys"):
                merged[key] = _apply_changes(stored[key], self._saved[key], current[key])
            if current["recent"] != self._saved["recent"]:
                added = [path for path in current["recent"] if path not in self._saved["recent"]]
                recent = [*current["recent"][:1], *added, *stored["recent"]]
                merged["recent"] = list(dict.fromkeys(recent))[:MAX_RECENT_FILES]
            with write_atomically(self.path) as temporary_path:
                temporary_path.write_text(json.dumps(merged, indent=2), encoding="utf-8")
        self._saved = current

    def reload_best_results(self) -> None:
        """Merge in other windows' best results, so that a worse score cannot replace them."""
        if not (self.error_message or self._is_disabled):
            stored = self._read_settings().best
            self.settings.best = _apply_changes(stored, self._saved["best"], self.settings.best)
            self._saved["best"] = stored

    def _read_settings(self) -> Settings:
        table = read_table(self.path) if self.path.exists() else {}
        with prefix_errors(self.path):
            return Settings.parse(table)


def _apply_changes(
    stored: dict[str, Any], before: dict[str, Any], after: dict[str, Any]
) -> dict[str, Any]:
    """Return `stored` with the keys that differ between `before` and `after` set or removed."""
    retained = {key: value for key, value in stored.items() if key in after or key not in before}
    return retained | {key: value for key, value in after.items() if value != before.get(key)}
