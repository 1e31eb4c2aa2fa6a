"""The compile cache, on a program of one function, so that a miss costs milliseconds."""

import importlib
import sys

import numba
import numpy as np
import pytest

from trimtab.engine.ecs.tables import Component
from trimtab.engine.errors import InputError
from trimtab.engine.jit.compile_cache import compile_cached
from trimtab.engine.jit.decorators import compiled
from trimtab.engine.jit.entry_point import CompiledEntryPoint
from trimtab.engine.jit.fingerprint import hash_code, hash_packages

SOURCE = """
from trimtab.engine.jit.decorators import compiled
from trimtab.engine.ecs.tables import Component
import counter_settings as settings

class Counter(Component):
    {fields}

@compiled
def scale(value):
    return value * settings.FACTOR + {offset}

@compiled
def increment(counter: Counter, job: int, amount: int) -> int:
    counter.total += scale(amount)
    return int(counter.total)
"""
DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "appended to": lambda data: data + b"\0",
    "bit flipped in the machine code": lambda data: flip_bit(data, len(data) // 4),
    "bit flipped in the digest": lambda data: flip_bit(data, 0),
}


class Counter(Component):
    total: float


@compiled
def increment_counter(counter, job, amount):
    counter.total += amount
    return int(counter.total)


def flip_bit(data, index):
    return data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :]


def run_program(function=increment_counter, root_type=Counter):
    """Return the result of a new program for the amount 7, and whether it had to compile."""
    program, compilations = (
        CompiledEntryPoint(function, root_type, "tiny", hash_code([function, root_type])),
        [],
    )
    program._report_progress = compilations.append
    root = root_type()
    return program.bind(root)(0, 7), bool(compilations)


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def run_edited(tmp_path, monkeypatch):
    """Write a user's module and the settings module that it imports, and run it afresh."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def unload_modules():
        for name in ("counter", "counter_settings"):
            sys.modules.pop(name, None)

    def run(factor=2, offset=0, fields="total: float", comment=""):
        (tmp_path / "counter.py").write_text(comment + SOURCE.format(offset=offset, fields=fields))
        (tmp_path / "counter_settings.py").write_text(f"FACTOR = {factor}")
        unload_modules()
        importlib.invalidate_caches()
        module = importlib.import_module("counter")
        return run_program(module.increment, module.Counter)

    yield run
    unload_modules()


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damaged_cache_file_is_recompiled_and_replaced(cache_directory, damage):
    assert run_program() == (7, True)
    (path,) = cache_directory.rglob("*.nb?")
    path.write_bytes(damage(path.read_bytes()))
    assert run_program() == (7, True)
    assert run_program() == (7, False)


def test_unwritable_cache_file_only_logs_a_warning(cache_directory, caplog):
    run_program()
    (path,) = cache_directory.rglob("*.nbc")
    path.unlink()
    path.mkdir()
    assert run_program() == (7, True)
    assert "not cached" in caplog.text


def test_truncated_cache_of_a_drawing_kernel_is_recompiled(cache_directory):
    def get_first(values):
        return values[0]

    def count_hits():
        kernel = compile_cached(get_first, "f8(f8[:])", b"")
        assert kernel(np.array([3.0])) == 3
        return kernel.stats.cache_hits.total()

    assert [count_hits(), count_hits()] == [0, 1]
    (path,) = cache_directory.rglob("*.nb?")
    path.write_bytes(path.read_bytes()[:100])
    assert [count_hits(), count_hits()] == [0, 1]


def test_editing_code_constants_or_fields_invalidates_the_cache(run_edited, cache_directory):
    assert run_edited() == (14, True)
    assert run_edited() == (14, False)
    assert run_edited(comment="# only a comment\n") == (14, False)
    assert run_edited(offset=1) == (15, True)
    assert run_edited(offset=1, factor=3) == (22, True)
    assert run_edited(offset=1, factor=3, fields="extra: float; total: float") == (22, True)
    assert len(list(cache_directory.rglob("*.nbc"))) == 1


def test_compile_error_names_the_line_and_the_cause():
    @compiled
    def call_unmarked(counter, job, amount):
        return flip_bit(counter, amount)

    line = call_unmarked.__code__.co_firstlineno + 2
    with pytest.raises(InputError, match=rf"cache.py, line {line}: .*'flip_bit'.*with @inline"):
        run_program(call_unmarked)


def test_package_checksum_covers_subdirectories_and_ignores_their_names(tmp_path):
    package = type(sys)("package")
    package.__path__ = [str(tmp_path)]
    (path := tmp_path / "aero" / "wing" / "lift.py").parent.mkdir(parents=True)
    path.write_text("SLOPE = 6")
    original = hash_packages(package)
    path = path.rename(tmp_path / "lift.py")
    assert hash_packages(package) == original
    path.rename(tmp_path / "aero" / "lift.py").write_text("SLOPE = 5")
    assert hash_packages(package) != original
