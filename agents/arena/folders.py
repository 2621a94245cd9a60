"""The folders that a run writes to: one run at a time, and nothing left by one that was killed."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cubist_env import CubistError
from cubist_env.messages import quote

LOCK = ".lock"
UNFINISHED = ".unfinished-"  # how the name begins of a folder of drafts
DRAFT = "." + "[0-9a-f]" * 12 + ".tmp"  # as `write_atomic` names one
BLOCKS = "blocks"  # a tournament's subfolder

Folder = str | os.PathLike[str]


def as_folder(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or "\0" in os.fsdecode(value):
        raise CubistError(f"{name} must be the path of a folder, not {quote(value)}")
    path = Path(os.fsdecode(value))
    if os.path.exists(path) and not os.path.isdir(path):
        raise CubistError(f"{path} is a file, and {name} must be a folder")
    return path


def optional_folder(name: str, value: Any) -> Path | None:
    return None if value is None else as_folder(name, value)


@contextmanager
def claimed(*folders: Path | None) -> Iterator[None]:
    """Keep other runs out of these folders, which are made if need be. None is no folder."""
    distinct = {os.path.realpath(folder): folder for folder in folders if folder is not None}
    with ExitStack() as stack:
        for folder in distinct.values():
            for step in (_made, _locked, _cleared):
                stack.enter_context(step(folder))
        yield


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """A run that fails before it writes anything leaves no folder."""
    new = [each for each in (folder, *folder.parents) if not os.path.exists(each)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise CubistError(f"{folder}: the folder cannot be made: {error.strerror}") from None
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for each in new:
                each.rmdir()
        raise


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
            raise CubistError(f"{folder}: another run is using this folder; choose another")
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there `release` removes it
                path.unlink()
    finally:
        lock.release()


@contextmanager
def _cleared(folder: Path) -> Iterator[None]:
    for unfinished in folder.glob(f"{UNFINISHED}*"):
        shutil.rmtree(unfinished, ignore_errors=True)
    # Another command may be saving one file here just now, which takes no lock. Its draft is
    # renamed within moments, so only those that outlast this run are known to be left over.
    drafts = [*folder.glob(DRAFT), *folder.glob(f"{BLOCKS}/{DRAFT}")]
    yield
    for draft in drafts:
        with suppress(OSError):
            draft.unlink()
