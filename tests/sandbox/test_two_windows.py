"""Settings that two windows change at once."""

import pytest

from trimtab.sandbox.settings import SettingsFile


@pytest.fixture(autouse=True)
def use_temporary_home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIMTAB_HOME", str(tmp_path / "home"))


def test_keys_and_recent_files_of_both_windows_are_merged(tmp_path):
    initial = SettingsFile()
    initial.settings.keys["gear"] = "j"
    initial.save_changes()
    first, second = SettingsFile(), SettingsFile()
    first.settings.keys = {"brake": "z"}
    first.settings.add_recent_file(tmp_path / "a.json")
    second.settings.keys["pause"] = "x"
    second.settings.add_recent_file(tmp_path / "b.json")
    first.save_changes()
    second.save_changes()
    stored = SettingsFile().settings
    assert stored.keys == {"brake": "z", "pause": "x"}
    assert stored.recent == [str((tmp_path / name).resolve()) for name in ("b.json", "a.json")]


def test_score_is_compared_with_best_result_of_other_window():
    first, second = SettingsFile(), SettingsFile()
    first.settings.best["spot-landing"] = 1.0
    first.save_changes()
    second.reload_best_results()
    assert second.settings.best == {"spot-landing": 1.0}
    first.settings.best["spot-landing"] = 0.5
    first.save_changes()
    second.settings.best["slalom"] = 40.0
    second.save_changes()
    assert SettingsFile().settings.best == {"spot-landing": 0.5, "slalom": 40.0}
