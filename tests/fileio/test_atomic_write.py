"""Atomic writes: concurrent writers, changed targets, permissions and killed processes."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from trimtab.engine.errors import InputError
from trimtab.fileio import atomic_write
from trimtab.fileio.atomic_write import (
    PendingFile,
    check_output_directory,
    check_outputs,
    confirm_overwrites,
    is_being_written,
    reserve_output,
    write_atomically,
    write_directory,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")

WRITER = """
import sys
from pathlib import Path
from trimtab.fileio.atomic_write import write_atomically
with write_atomically(Path(sys.argv[1])) as temporary_path:
    temporary_path.write_text("other process")
    print("writing", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def shorten_lock_timeout(monkeypatch):
    monkeypatch.setattr(atomic_write, "LOCK_TIMEOUT_S", 0.05)


@contextmanager
def start_writer(path):
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline().strip() == b"writing"
        yield process


def write_text(path, text, **options):
    with write_atomically(path, **options) as temporary_path:
        temporary_path.write_text(text)


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def test_second_command_is_refused_before_it_starts_even_with_force(tmp_path):
    path = tmp_path / "out.csv"
    with start_writer(path):
        assert is_being_written(path)
        with (
            confirm_overwrites(lambda _: True),
            pytest.raises(InputError, match="by another command"),
        ):
            check_outputs([path], [])
    assert not is_being_written(path)
    assert read_directory(tmp_path) == {"out.csv": "other process"}


def test_checked_output_stays_reserved_until_the_command_ends(tmp_path):
    path = tmp_path / "out.csv"
    with ThreadPoolExecutor(1) as executor:
        with confirm_overwrites(lambda _: False):
            check_outputs([path], [])
            for text in ("first", "second"):
                assert executor.submit(is_being_written, path).result()
                write_text(path, text)
                check_outputs([path], [])
        assert not executor.submit(is_being_written, path).result()
    assert read_directory(tmp_path) == {"out.csv": "second"}


@pytest.mark.parametrize("approved_text", [None, "approved"])
def test_file_changed_after_the_check_is_kept_beside_the_result(tmp_path, approved_text):
    path = tmp_path / "out.csv"
    (tmp_path / "out-2.csv").write_text("unrelated")
    if approved_text:
        path.write_text(approved_text)
    with confirm_overwrites(lambda _: True):
        check_outputs([path], [])
        path.write_text("newer")
        with pytest.raises(InputError, match=r"saved as .*out-3\.csv"):
            write_text(path, "result")
    expected = {"out.csv": "newer", "out-2.csv": "unrelated", "out-3.csv": "result"}
    assert read_directory(tmp_path) == expected


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_replacement_keeps_the_mode_and_is_private_meanwhile(tmp_path, mode):
    (path := tmp_path / "out.csv").write_text("old")
    path.chmod(mode)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert not temporary_path.stat().st_mode & 0o077
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", mode)


def test_new_file_has_the_default_mode(tmp_path):
    (tmp_path / "reference").touch()
    write_text(tmp_path / "out", "new")
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "reference").stat().st_mode


def test_only_a_killed_writers_files_are_removed(tmp_path):
    user_files = {"out.csv.123.part": "a", ".notes.part": "b", "video.part": "c", ".x.lock": "d"}
    for name, text in user_files.items():
        (tmp_path / name).write_text(text)
    with start_writer(tmp_path / "live.csv"):
        with start_writer(tmp_path / "killed.csv") as process:
            process.kill()
        assert (tmp_path / ".killed.csv.trimtab.part").exists()
        write_text(tmp_path / "next.csv", "next")
    assert read_directory(tmp_path) == user_files | {
        "live.csv": "other process",
        "next.csv": "next",
    }


def test_exception_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as temporary_path:
        temporary_path.write_text("partial")
        raise KeyboardInterrupt
    assert read_directory(tmp_path) == {"out.csv": "old"}


@posix_only
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_source_is_refused_under_any_name(tmp_path, link):
    (source := tmp_path / "source").write_text("source")
    link(tmp_path / "alias", source)
    with pytest.raises(InputError, match="also an input"):
        write_text(tmp_path / "alias", "new", sources=[source])
    assert source.read_text() == "source"


def test_longest_file_name_can_be_written(tmp_path):
    write_text(tmp_path / ("n" * 255), "text")
    assert read_directory(tmp_path) == {"n" * 255: "text"}


def test_new_file_written_in_place_survives_discard(tmp_path):
    pending = PendingFile(path := tmp_path / "out.rec", in_place_if_new=True)
    pending.temporary_path.write_text("partial")
    with pytest.raises(InputError, match="being written"):
        PendingFile(path)
    pending.discard()
    assert read_directory(tmp_path) == {"out.rec": "partial"}


def test_committed_copy_replaces_neither_the_file_nor_an_earlier_copy(tmp_path):
    (path := tmp_path / "out.rec").write_text("old")
    for text in ("first", "second"):
        pending = PendingFile(path)
        pending.temporary_path.write_text(text)
        assert pending.commit_copy("cut").read_text() == text
    expected = {"out.rec": "old", "out.cut.rec": "first", "out.cut-2.rec": "second"}
    assert read_directory(tmp_path) == expected


def test_reserved_read_modify_write_loses_no_update(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic_write, "LOCK_TIMEOUT_S", 60)
    (path := tmp_path / "counter").write_text("0")

    def increment(_):
        with reserve_output(path):
            write_text(path, str(int(path.read_text()) + 1))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(increment, range(40)))
    assert read_directory(tmp_path) == {"counter": "40"}


def test_output_directory_is_reserved_and_a_newer_file_in_it_is_kept(tmp_path):
    directory = tmp_path / "disk"
    with confirm_overwrites(lambda _: True), ThreadPoolExecutor(1) as executor:
        check_output_directory(directory)
        with pytest.raises(InputError, match="being written"):
            executor.submit(check_output_directory, directory).result()
        (directory / "log.txt").write_text("newer")
        with pytest.raises(InputError, match=r"saved as .*disk-2"):
            write_directory(directory, {"log.txt": b"result"})
    assert read_directory(directory) == {"log.txt": "newer"}
    assert read_directory(tmp_path / "disk-2") == {"log.txt": "result"}
