"""Atomic writes that lose neither the old file, nor a newer one, nor another process's result.

A writer first reserves its path: it locks the path against other writers and notes the state of the
file there. It then writes a temporary file, which replaces that file only if the state is the same.
"""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..engine.errors import InputError
from .file_locks import PathLock, remove_stale_files

LOCK_TIMEOUT_S = 2.0  # outlasts another process's save of a small file
DIRECTORY_MARKER = "trimtab-output"  # a directory is reserved by locking this name inside it

FileState = tuple[int, int] | None


@dataclass
class _Reservation:
    target: Path
    lock: PathLock
    expected_state: FileState
    is_open: bool = False  # whether a PendingFile is using the temporary path


@dataclass
class _Command:
    may_replace: Callable[[Path], bool]
    exit_stack: ExitStack


_command = ContextVar[_Command | None]("command", default=None)
_reservations = ContextVar[tuple[_Reservation, ...]]("reservations", default=())


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Translate an OSError into an InputError that names `path`."""
    try:
        yield
    except OSError as error:
        # Windows denies access to a file that a spreadsheet, say, has open.
        is_in_use = isinstance(error, PermissionError) and os.path.isfile(path)  # noqa: PTH113
        hint = "close any program that has it open, or " * is_in_use + "choose another path"
        raise InputError(f"{path}: cannot be written: {error.strerror or error}; {hint}") from None


def resolve_target(path: Path) -> Path:
    """Return the file that writing `path` would replace, following symbolic links."""
    with translate_write_errors(path):
        target = Path(os.path.realpath(path))  # unlike Path.resolve, it takes a loop of links
        if os.path.lexists(target) and not target.is_file():
            raise InputError(f"{path}: is not a file; specify a file name")
    return target


def get_file_state(path: Path) -> FileState:
    """Return the size and modification time of `path`, or None if it does not exist."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def check_not_input(path: Path, inputs: Iterable[Path]) -> None:
    """Raise InputError if `path` is one of `inputs`, under any name."""
    target = os.path.realpath(path)
    for source in inputs:
        with suppress(OSError):  # `samefile` needs both to exist
            if os.path.realpath(source) == target or path.samefile(source):
                raise InputError(f"{path}: is also an input; choose another name")


def is_being_written(path: Path) -> bool:
    """Return whether a running writer has reserved `path`."""
    try:
        PathLock(resolve_target(path)).acquire(0).release()
    except TimeoutError:
        return True
    return False


@contextmanager
def reserve_output(path: Path, create_directory: bool = False) -> Iterator[None]:
    """Keep other threads and processes from writing `path`, as in a read-modify-write.

    Raise InputError if another writer has it. The block may itself write or reserve `path`.
    """
    with ExitStack() as stack:
        reservation = _reserve_path(path, stack, create_directory)
        stack.callback(_reservations.reset, _reservations.set((*_reservations.get(), reservation)))
        yield


class PendingFile:
    """A file that is being written at `temporary_path`. End it with `commit` or `discard`.

    `path` must not be one of `sources`. With `in_place_if_new`, a `path` that does not exist is
    itself the `temporary_path`, so that it can be read meanwhile and survives a kill or `discard`.
    """

    def __init__(
        self,
        path: Path,
        sources: Iterable[Path] = (),
        *,
        create_directory: bool = False,
        in_place_if_new: bool = False,
    ) -> None:
        check_not_input(path, sources)
        with ExitStack() as stack, translate_write_errors(path):
            reservation = self._reservation = _reserve_path(path, stack, create_directory)
            if reservation.is_open:
                raise _make_busy_error(path)
            self.path, self.target = path, reservation.target
            is_new = not self.target.exists()
            self.is_in_place = in_place_if_new and is_new
            temporary_path = reservation.lock.temporary_path
            temporary_path.unlink(missing_ok=True)  # left by a killed writer
            self.temporary_path = self.target if self.is_in_place else temporary_path
            # Private until `commit` copies the permissions of the file that it replaces.
            self.temporary_path.touch(0o666 if is_new else 0o600, exist_ok=False)
            reservation.is_open = True
            stack.callback(self._close_temporary_file)
            self._exit_stack = stack.pop_all()

    def commit(self) -> None:
        """Sync the data, whose writer must have closed it, and rename it to `path`.

        If the file at `path` changed after it was reserved, keep both and raise InputError.
        """
        with self._exit_stack, translate_write_errors(self.path):
            self._sync_data()
            if self.is_in_place:
                return
            if get_file_state(self.target) not in (None, self._reservation.expected_state):
                raise _make_conflict_error(self.path, self._rename_to_unused(self.target))
            self.temporary_path.replace(self.target)
            self._reservation.expected_state = get_file_state(self.target)

    def commit_copy(self, label: str) -> Path:
        """Like `commit`, but keep the file at `path`: use and return STEM.`label`.SUFFIX."""
        with self._exit_stack, translate_write_errors(self.path):
            self._sync_data()
            return self._rename_to_unused(self.target.with_stem(f"{self.target.stem}.{label}"))

    def discard(self) -> None:
        """Remove the temporary file and release the path. After `commit`, do nothing."""
        self._exit_stack.close()

    def _sync_data(self) -> None:
        with self.temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        _copy_permissions(self.target, self.temporary_path)

    def _rename_to_unused(self, path: Path) -> Path:
        return self.temporary_path.replace(create_unused_file(path))

    def _close_temporary_file(self) -> None:
        self._reservation.is_open = False
        with suppress(OSError):  # must not hide the error that is being reported
            if self.is_in_place:
                self._reservation.expected_state = get_file_state(self.target)
            else:
                self.temporary_path.unlink()


@contextmanager
def write_atomically(
    path: Path, sources: Iterable[Path] = (), *, create_directory: bool = False
) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` unless the block raises. See PendingFile."""
    pending = PendingFile(path, sources, create_directory=create_directory)
    try:
        with translate_write_errors(path):
            yield pending.temporary_path
        pending.commit()
    finally:
        pending.discard()


class SourceFile:
    """The file that something is about to be loaded from, and may later be saved back to."""

    def __init__(self, path: Path) -> None:
        self._target, self._state = Path(os.path.realpath(path)), get_file_state(path)

    @contextmanager
    def write_atomically(self, path: Path) -> Iterator[Path]:
        """Write `path` atomically. Raise InputError if it is this file and has since changed."""
        is_source = resolve_target(path) == self._target
        with write_atomically(path) as temporary_path:
            if is_source and get_file_state(path) not in (None, self._state):
                raise InputError(
                    f"{path}: has changed since it was loaded; load it again, or use another name"
                )
            yield temporary_path
        if is_source:
            self._state = get_file_state(path)


@contextmanager
def confirm_overwrites(may_replace: Callable[[Path], bool]) -> Iterator[None]:
    """Run a command, whose checked outputs stay reserved until the block ends.

    Inside, `check_outputs` refuses a file that is not empty unless `may_replace` returns True.
    """
    with ExitStack() as stack:
        stack.callback(_command.reset, _command.set(_Command(may_replace, stack)))
        stack.callback(_reservations.reset, _reservations.set(_reservations.get()))
        yield


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, `outputs` that would destroy something or fail."""
    targets = [resolve_target(path) for path in outputs]
    for index, (path, target) in enumerate(zip(outputs, targets, strict=True)):
        check_not_input(path, inputs)
        if target in targets[:index]:
            raise InputError(f"{path}: is also another output; choose another name")
    for path, target in zip(outputs, targets, strict=True):
        if _find_reservation(target):
            continue
        with ExitStack() as stack, translate_write_errors(path):
            reservation = _reserve_path(path, stack)
            if reservation.expected_state:
                target.open("ab").close()  # a rename would ignore its being read-only
                size_bytes, _ = reservation.expected_state
                if size_bytes and (command := _command.get()) and not command.may_replace(path):
                    raise InputError(
                        f"{path}: exists; add --force to replace it, or choose another name"
                    )
            _extend_reservation(reservation, stack)


def check_output_directory(directory: Path) -> None:
    """Refuse, before any work is done, a `directory` that is not new or empty, or is reserved."""
    with ExitStack() as stack, translate_write_errors(directory):
        _extend_reservation(_reserve_directory(directory, stack), stack)


def write_directory(directory: Path, files: Mapping[str, bytes]) -> None:
    """Write `files`, keyed by relative path, into a new or empty `directory`.

    If it gained a file after `check_output_directory`, write a sibling and raise InputError.
    """
    with ExitStack() as stack, translate_write_errors(directory):
        reservation = _reserve_directory(directory, stack)
        has_changed, real_directory = _has_other_files(reservation), reservation.target.parent
        destination = _create_unused(real_directory, Path.mkdir) if has_changed else directory
        for name, data in files.items():
            with write_atomically(destination / name, create_directory=True) as temporary_path:
                temporary_path.write_bytes(data)
    if has_changed:
        raise _make_conflict_error(directory, destination)


def create_unused_file(path: Path, separator: str = "-") -> Path:
    """Create and return an empty file: `path`, or else its stem with `separator` and 2, 3..."""
    return _create_unused(path, partial(Path.touch, exist_ok=False), separator)


def _find_reservation(target: Path) -> _Reservation | None:
    return next((entry for entry in _reservations.get() if entry.target == target), None)


def _reserve_path(
    path: Path, stack: ExitStack, create_directory: bool = False, target: Path | None = None
) -> _Reservation:
    """Return this context's reservation of `path`, or a new one that `stack` releases."""
    target = target or resolve_target(path)
    if reservation := _find_reservation(target):
        return reservation
    with translate_write_errors(path):
        if create_directory:
            target.parent.mkdir(parents=True, exist_ok=True)
        elif not target.parent.is_dir():
            raise InputError(f"{path}: the directory {path.parent} does not exist; create it first")
        remove_stale_files(target.parent)
        try:
            lock = PathLock(target).acquire(LOCK_TIMEOUT_S)
        except TimeoutError:
            raise _make_busy_error(path) from None
        stack.callback(lock.release)
        return _Reservation(target, lock, get_file_state(target))


def _reserve_directory(directory: Path, stack: ExitStack) -> _Reservation:
    """Like `_reserve_path`, for a `directory` that must be new or empty."""
    marker = Path(os.path.realpath(directory), DIRECTORY_MARKER)
    if reservation := _find_reservation(marker):
        return reservation
    if not directory.exists():
        marker.parent.mkdir(parents=True, exist_ok=True)
    if directory.is_dir():
        reservation = _reserve_path(directory, stack, target=marker)
        if not _has_other_files(reservation):
            return reservation
    raise InputError(f"{directory}: is not an empty directory; choose a new one")


def _has_other_files(reservation: _Reservation) -> bool:
    return any(path != reservation.lock.lock_path for path in reservation.target.parent.iterdir())


def _extend_reservation(reservation: _Reservation, stack: ExitStack) -> None:
    """Inside `confirm_overwrites`, move `stack`'s release of `reservation` to that block's end."""
    if command := _command.get():
        command.exit_stack.push(stack.pop_all())
        _reservations.set((*_reservations.get(), reservation))


def _copy_permissions(source: Path, destination: Path) -> None:
    """Give `destination` the mode and, where permitted, the owner of `source`, if that exists."""
    try:
        expected, actual = source.stat(), destination.stat()
    except FileNotFoundError:
        return
    mode = stat.S_IMODE(expected.st_mode)
    if actual.st_gid != expected.st_gid:  # both are 0 on Windows, which has no chown
        try:
            os.chown(destination, -1, expected.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG  # these bits would apply to a different group
    with suppress(OSError):  # FAT has no modes, and only root can give a file away
        destination.chmod(mode)
        if actual.st_uid != expected.st_uid:
            os.chown(destination, expected.st_uid, -1)


def _create_unused(path: Path, create: Callable[[Path], None], separator: str = "-") -> Path:
    """Call `create` on `path`, STEM-2, STEM-3... until it raises no FileExistsError."""
    candidate, copy_index = path, 1
    while True:
        with suppress(FileExistsError):
            create(candidate)
            return candidate
        copy_index += 1
        candidate = path.with_stem(f"{path.stem}{separator}{copy_index}")


def _make_busy_error(path: Path) -> InputError:
    return InputError(
        f"{path}: is being written by another command or window; "
        "wait for that to finish, or choose another name"
    )


def _make_conflict_error(path: Path, copy: Path) -> InputError:
    return InputError(
        f"{path}: was changed by another program after it was checked, so it was not replaced; "
        f"the result is saved as {copy}"
    )
