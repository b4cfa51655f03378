"""Finding the file that a path typed on another system means."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path, PureWindowsPath

from signscribe.errors import SignscribeError


def fold(name: str) -> str:
    """Names that Windows or macOS would take for the same one are equal after this."""
    return unicodedata.normalize("NFC", name).casefold()


class PathFinder:
    """Resolves paths against a folder, allowing for backslashes, drive letters, case and decomposed characters."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, typed: str) -> Path:
        """The existing path that is meant or, failing that, the path as typed, for the error message."""
        literal = self.folder / os.path.expanduser(typed)  # noqa: PTH111 (Path.expanduser raises on ~name)
        if os.path.exists(literal):  # noqa: PTH110 (Path.exists raises on a name that is too long)
            return literal
        path = PureWindowsPath(typed)
        if path.drive:  # another machine's path: take the longest end of it that exists here
            attempts = [(self.folder, path.parts[start:]) for start in range(1, len(path.parts))]
        else:
            attempts = [(Path("/"), path.parts[1:]) if path.root else (self.folder, path.parts)]
        return next((found for base, parts in attempts if (found := self._walk(base, parts))), literal)

    def _walk(self, path: Path, parts: tuple[str, ...]) -> Path | None:
        for part in parts:
            names = [part] if part == ".." else self._listing(path).get(fold(part), [])
            if len(names) != 1 and part not in names:
                return None
            path /= part if part in names else names[0]
        return path

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            for entry in folder.iterdir() if folder.is_dir() else ():
                self._listings[folder][fold(entry.name)].append(entry.name)
        return self._listings[folder]


def find_files(source: Path, suffixes: Collection[str], skip_folders: Collection[str] = ()) -> list[Path]:
    """`source` if it is a file, or else the visible files under it with one of the suffixes, in order."""
    if not source.exists():
        raise SignscribeError(f"{source}: no such file or folder.")
    if source.is_file():
        return [source]
    found = []
    for folder, names in walk(source, skip_folders):
        found += [folder / name for name in names if name.lower().endswith(tuple(suffixes))]
    return sorted(found)


def walk(root: Path, skip_folders: Collection[str] = ()) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under `root` with its files, through links but without what macOS and Office leave behind."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(
            name for name in subfolders if name[0] != "." and name not in (*skip_folders, "__MACOSX")
        )
        yield Path(folder), [name for name in names if not name.startswith((".", "~$"))]
