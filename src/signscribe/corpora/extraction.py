"""New corpora from a corpus of video: of its keypoints, or with its flow."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from signscribe.corpora.clips import ClipReader
from signscribe.corpora.corpus import Corpus
from signscribe.corpora.records import Annotations, Record
from signscribe.corpora.storage import LABEL_COLUMNS, METADATA_FILE
from signscribe.corpora.writing import write_corpus
from signscribe.errors import SignscribeError, require_extra
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.video import Video
from signscribe.video.squares import SquareReader


@dataclass(frozen=True)
class StoredVideo:
    """The place of a video in a corpus's file, so that a worker reads it for itself."""

    file: Path
    changed: int
    group: int
    row: int

    def __call__(self) -> dict[str, Any]:
        stored = _video_group(self.file, self.changed, self.group)[self.row].as_py()
        return {"video": Video(stored["bytes"] or Path(stored["path"]), name=stored["path"])}


def extract_corpus(corpus: Corpus, extractor: KeypointExtractor, output: Path, **options: Any) -> dict[str, Any] | None:
    """Write a corpus with the same labels, and keypoints in place of video. `options` are those of `write_corpus`."""
    reader = ClipReader(("keypoints",), corpus.arrays, extractor)
    return write_corpus(video_annotations(corpus, output), reader, output, **options)


def extract_flow(corpus: Corpus, flow: SquareReader, output: Path, **options: Any) -> dict[str, Any] | None:
    """Write the corpus again, with each video's optical flow beside it."""
    require_extra("cv2", "video", "Optical flow")
    reader = ClipReader(("video", "flow"), corpus.arrays, flow=flow)
    return write_corpus(video_annotations(corpus, output), reader, output, **options)


def video_annotations(
    corpus: Corpus, output: Path, wrap: Callable[[StoredVideo], Any] = lambda video: video
) -> Annotations:
    """The corpus's labels, with each clip's source being its stored video, or what `wrap` makes of that."""
    import pyarrow.parquet as pq

    if "video" not in corpus.columns:
        raise SignscribeError(f"{corpus.folder} has no video to extract from.")
    if output.resolve() == corpus.folder.resolve():
        raise SignscribeError(f"Writing to {output} itself would lose its videos. Choose another folder.")
    records = []
    for split, files in corpus.files.items():
        for path in files:
            file = pq.ParquetFile(path)
            for group in range(file.num_row_groups):
                for index, row in enumerate(file.read_row_group(group, LABEL_COLUMNS).to_pylist()):
                    video = StoredVideo(path.absolute(), path.stat().st_mtime_ns, group, index)
                    others = tuple(text for text in row.pop("references", None) or [] if text != row.get("text"))
                    records.append(
                        Record(**row, split=split, references=others, source=wrap(video), where=str(corpus.folder))
                    )
    metadata = corpus.metadata
    return Annotations(records, **{key: metadata[key] for key in ("credit", "about", "synthetic") if key in metadata})


def with_keypoints(corpus: Corpus, extractor: KeypointExtractor) -> Corpus:
    """The keypoints of a corpus of video, extracted once and kept in its folder, to be deleted along with it."""
    landmarker = hashlib.sha1(extractor.landmarker.read_bytes()).hexdigest()
    key = hashlib.sha1(repr((corpus.fingerprint(), extractor.fps, extractor.face, landmarker)).encode()).hexdigest()
    folder = corpus.folder / ".keypoints" / key[:16]
    if not (folder / METADATA_FILE).exists():
        try:
            extract_corpus(corpus, extractor, folder)
        except (SignscribeError, PermissionError) as error:
            cure = f"signscribe extract keypoints {corpus.folder} OUT [--skip-bad]"
            raise SignscribeError(f"{error}\nTo extract as a step of its own, run: {cure}") from None
    return Corpus(folder)


@lru_cache(maxsize=1)
def _video_group(file: Path, changed: int, group: int) -> Any:
    import pyarrow.parquet as pq

    return pq.ParquetFile(file).read_row_group(group, ["video"])["video"]
