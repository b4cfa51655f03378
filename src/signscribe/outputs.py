"""Output that appears whole or not at all, and replaces nothing unasked."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from signscribe.errors import SetupError, SignscribeError

# safetensors and torch report a failed write in their own errors, and torch does not say why it failed.
_NO_ROOM = re.compile("No space left|File too large|quota exceeded|unexpected pos|file write failed", re.IGNORECASE)


def check_free_file(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise SignscribeError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise SignscribeError(f"{path} already exists. Choose another name, or pass --overwrite.")


def check_free_folder(folder: Path, overwrite: bool, marker: str) -> None:
    """Refuse an occupied folder. Even `overwrite` replaces only our own output, which holds the file `marker`."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / marker).is_file():
        raise SignscribeError(f"{folder} already exists and is not an earlier output of this command. Choose another.")
    if not overwrite:
        raise SignscribeError(f"{folder} already exists. Choose another folder, or pass --overwrite.")


def work_folder(folder: Path) -> Path:
    """Where `folder` is built, and where an interrupted run is resumed from."""
    folder = folder.resolve()
    return folder.with_name(folder.name + ".partial")


def claim_work_folder(folder: Path, marker: str) -> None:
    """Create the folder with the file `marker`. It will be deleted in the end, so it must not be the user's own."""
    if folder.exists() and any(folder.iterdir()) and not (folder / marker).exists():
        raise SignscribeError(f"{folder} is in the way: unfinished work is kept under that name. Move it.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / marker).touch()


def move_into_place(finished: Path, folder: Path) -> None:
    """Rename `finished` to `folder`. What was there is deleted only once its successor stands."""
    folder = folder.resolve()
    if not folder.exists():
        finished.rename(folder)
        return
    aside = Path(tempfile.mkdtemp(prefix=f"{folder.name}.replaced-", dir=folder.parent))
    folder.rename(aside / folder.name)
    finished.rename(folder)
    shutil.rmtree(aside)


@contextmanager
def room_for(path: Path) -> Iterator[None]:
    """Name a full disk as such, whichever library was writing."""
    try:
        yield
    except Exception as error:
        if isinstance(error, SignscribeError) or not _NO_ROOM.search(str(error)):
            raise
        raise SetupError(
            f"{path} could not be written: the disk is full, or a limit on it is reached. Earlier results are whole. "
            "Make room and run the command again."
        ) from error


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        with room_for(path):
            yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, which becomes `folder` if the block ends well."""
    scratch = folder.resolve().with_name(f".{folder.resolve().name}.{os.getpid()}")
    scratch.mkdir(parents=True)
    try:
        with room_for(folder):
            yield scratch
        move_into_place(scratch, folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
