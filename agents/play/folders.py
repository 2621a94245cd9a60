"""The folder that a run writes to: a match's records, a league, training, a study or feedback.

One run has it at a time, nothing of anyone else's in it is replaced, and a run that fails or is
killed leaves only whole files. Each is written by `write_atomic`, or with others by `drafts`.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from cubist_env import CubistError
from cubist_env.formats.files import write_atomic

LOCK = ".lock"
UNFINISHED = ".unfinished-"  # how the name begins of a folder of drafts
DRAFT = "." + "[0-9a-f]" * 12 + ".tmp"  # as `write_atomic` names one


class FolderTaken(CubistError):
    """Another run is using the folder, or it holds what this one must not replace."""


def check_empty(folder: Path, hint: str = "") -> None:
    """What a killed run left half written does not count."""
    leftovers = (LOCK, DRAFT, f"{UNFINISHED}*")
    names = (path.name for path in folder.glob("*"))
    if folder.is_file() or not all(any(fnmatch(n, each) for each in leftovers) for n in names):
        raise FolderTaken(f"{folder}: this is not an empty folder; choose another{hint}")


def check_absent(folder: Path, *names: str) -> None:
    for name in names:
        if (folder / name).exists():
            raise FolderTaken(f"{folder / name} exists already; choose another folder")


@contextmanager
def new_run(
    out: Path | None, name: str, check: Callable[[Path], None] = check_empty
) -> Iterator[Path]:
    """Claim `out`, which must pass the check, or else the first of `runs/NAME-N` that does."""
    folders = [out] if out else (Path("runs", f"{name}-{number}") for number in count(1))
    for folder in folders:
        with ExitStack() as stack:
            try:
                if not out and folder.exists():
                    check(folder)  # an earlier run's is not touched, and may be read-only
                stack.enter_context(claimed(folder))
                check(folder)
            except FolderTaken:
                if out:
                    raise
            else:
                yield folder
                return


def next_folder(name: str, check: Callable[[Path], None] = check_empty) -> Path:
    """The one that `new_run` would take, for a command to pass on as `out`."""
    with new_run(None, name, check) as folder:
        return folder


@contextmanager
def drafts(folder: Path) -> Iterator[Path]:
    """A place for files that appear in the claimed folder only if the run ends well."""
    with tempfile.TemporaryDirectory("", UNFINISHED, folder, ignore_cleanup_errors=True) as place:
        yield Path(place)
        check_absent(folder, *(names := sorted(os.listdir(place))))
        for name in names:
            os.replace(Path(place, name), folder / name)


@contextmanager
def claimed(*folders: Path | None) -> Iterator[None]:
    """Keep other runs out of these folders, which are made if need be. None is no folder."""
    distinct = {os.path.realpath(folder): folder for folder in folders if folder is not None}
    with ExitStack() as stack:
        for folder in distinct.values():
            for each in reversed((folder, *folder.parents)):
                if not os.path.exists(each):  # a run that writes nothing leaves no folder
                    stack.callback(_if_possible, each.rmdir)
            try:
                folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                cause = error.strerror
                raise CubistError(f"{folder}: the folder cannot be made: {cause}") from None
            stack.enter_context(_locked(folder))
            for unfinished in folder.glob(f"{UNFINISHED}*"):
                shutil.rmtree(unfinished, ignore_errors=True)
            # Another command may be saving one file here just now, which takes no lock. Its draft
            # is renamed within moments, so only those that outlast this run are left over.
            for draft in (*folder.glob(DRAFT), *folder.glob(f"*/{DRAFT}")):
                stack.callback(_if_possible, draft.unlink)
        yield


def _if_possible(removal: Callable[[], None]) -> None:
    with suppress(OSError):
        removal()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system holds the lock, so it ends with the process. Its file is removed afterwards."""
    lock = FileLock(path := folder / LOCK, timeout=0)
    try:
        try:
            path.touch()
            before = path.stat()
            lock.acquire()
            # A run that has just ended may have removed the file that we then locked.
            is_ours = os.path.samestat(before, path.stat())
        except (Timeout, FileNotFoundError):
            is_ours = False
        if not is_ours:
            raise FolderTaken(f"{folder}: another run is using this folder; choose another")
        try:
            yield
        finally:
            _if_possible(path.unlink)  # Windows refuses, and there `release` removes it
    finally:
        lock.release()


def record_name(game: int, label: str = "") -> str:
    return f"{label}game-{game:06}.jsonl"


def check_records(folder: Path | None, is_ours: Callable[[Path], bool] = lambda _: False) -> None:
    """Refuse a folder that holds another run's records. A table's first speaks for the rest."""
    firsts: dict[str, Path] = {}
    for path in sorted(folder.glob("*game-*.jsonl"), key=str) if folder else ():
        firsts.setdefault(path.name.rpartition("game-")[0], path)
    for path in firsts.values():
        if not is_ours(path):
            raise FolderTaken(
                f"{folder}: it already holds records of another run, such as {path.name}; "
                "choose another folder"
            )


def write_records(folder: Path | None, records: dict[int, str], label: str = "") -> None:
    """Move the records, which are by game number, from memory to the folder."""
    if folder is not None:
        for game, text in records.items():
            write_atomic(folder / record_name(game, label), text)
    records.clear()
