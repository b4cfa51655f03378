"""What every kind of corpus is read into."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from signscribe.errors import SignscribeError

SPLITS = ("train", "validation", "test")
_SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}


def canonical_split(name: str) -> str:
    if name.strip().lower() not in _SPLIT_NAMES:
        raise SignscribeError(f"the split {name!r} is none of train, validation (or dev) and test.")
    return _SPLIT_NAMES[name.strip().lower()]


AI_HUB = {"sign_language": "kvk", "spoken_language": "ko", "data_terms": "those of AI Hub."}


@dataclass(frozen=True, slots=True)
class Record:
    """One clip's annotation, and where its signing is.

    Attributes:
        source: a file or folder, an array of features, or a function that returns the clip's input columns.
        references: further right translations, beside `text`.
        problem: why the clip is unusable, if its annotation already shows that.
        where: the place of the annotation, for messages.
    """

    id: str
    split: str | None = None
    signer: str | None = None
    text: str | None = None
    gloss: str | None = None
    references: tuple[str, ...] = ()
    source: Path | np.ndarray | Callable[[], dict[str, Any]] | None = None
    flow_source: Path | np.ndarray | None = None
    start: float | None = None
    end: float | None = None
    problem: str | None = None
    where: str = ""

    def fingerprint(self) -> bytes:
        """Changes whenever the annotation or a file behind it does."""
        labels = (self.id, self.split, self.signer, self.text, self.gloss, self.references, self.start, self.end)
        return repr((labels, self.problem, self.where, _state(self.source), _state(self.flow_source))).encode()


@dataclass
class Annotations:
    """A corpus before its clips are read. `notes` go into its summary, and `credit` into its card."""

    records: list[Record]
    notes: list[str] = field(default_factory=list)
    credit: str = ""
    about: dict[str, str] = field(default_factory=dict)
    """What is known for the cards of models: `sign_language`, `spoken_language` and `data_terms`."""
    has_features: bool = False
    synthetic: bool = False
    generates_video: bool = False
    attach: Callable[[Path], None] | None = None
    """Adds further files to the finished corpus's folder."""
    fps: float | None = None
    """The rate of its frame folders and keypoint files, where that is known and is not 25."""


def _state(source: object) -> object:
    if isinstance(source, np.ndarray):
        return source.shape, hashlib.sha1(source.tobytes()).hexdigest()
    if not isinstance(source, Path):
        return source
    try:
        entries = sorted(os.scandir(source), key=lambda entry: entry.name) if source.is_dir() else [source]
        # The change time catches a file that was replaced by one with the same size and modification time.
        stats = [(entry.name, entry.stat()) for entry in entries]
        return os.fspath(source), [(name, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]
    except OSError:
        return os.fspath(source)
