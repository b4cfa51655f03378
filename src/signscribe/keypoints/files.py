"""Extracting keypoints from loose videos into one .npz file each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from signscribe.errors import SetupError, SignscribeError
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.keypoints.readers import is_video
from signscribe.keypoints.readers.arrays import UNREADABLE_ARRAY_ERRORS
from signscribe.limits import MAX_RECORDING_SECONDS
from signscribe.outputs import check_free_file
from signscribe.video import VIDEO_SUFFIXES, Video
from signscribe.workers import parallel_map


@dataclass(frozen=True)
class _Job:
    video: Path
    output: Path
    extractor: KeypointExtractor

    @property
    def origin(self) -> str:
        """Saved with the keypoints, to tell a finished job from a stale or foreign file."""
        files = [*(self.video.iterdir() if self.video.is_dir() else [self.video]), self.extractor.landmarker]
        size, changed = sum(file.stat().st_size for file in files), max(file.stat().st_mtime_ns for file in files)
        return f"{size} {changed} {self.extractor.fps} {self.extractor.face}"

    def is_done(self) -> bool:
        try:
            with np.load(self.output) as saved:
                return saved["origin"] == self.origin
        except (OSError, KeyError, *UNREADABLE_ARRAY_ERRORS):
            return False

    def run(self) -> str | None:
        """The problem, if there is one."""
        try:
            self.extractor(Video(self.video), MAX_RECORDING_SECONDS).save(self.output, origin=self.origin)
        except SetupError:
            raise
        except SignscribeError as error:
            return str(error)
        return None


def extract_to_files(
    sources: Sequence[Path],
    output: Path,
    extractor: KeypointExtractor,
    skip_bad: bool,
    overwrite: bool,
    workers: int | None,
) -> list[str]:
    """Extract what is not yet done, and return lines that say what happened."""
    found = [pair for source in sources for pair in _videos(source)]
    single_file = output.suffix == ".npz"
    jobs = [
        _Job(video.absolute(), (output if single_file else output / f"{name}.npz").absolute(), extractor)
        for video, name in found
    ]
    if clashes := [path for path, count in Counter(job.output for job in jobs).items() if count > 1]:
        raise SignscribeError(f"Several videos would be written to {clashes[0]}. Extract them to separate folders.")
    remaining = [job for job in jobs if not job.is_done()]
    for job in remaining:
        check_free_file(job.output, overwrite)
    results = parallel_map(_Job.run, remaining, pool="keypoint extraction", workers=workers)
    problems = [problem for problem in tqdm(results, total=len(remaining), unit="video", leave=False) if problem]
    lines = [*problems, f"{output} has the keypoints of {len(jobs) - len(problems)} of {len(jobs)} videos."]
    if problems and (not skip_bad or len(problems) == len(jobs)):
        raise SignscribeError("\n".join(lines))
    return lines


def _videos(source: Path) -> Iterator[tuple[Path, str]]:
    """Each video in `source`, with the name of its output."""
    inside = sorted(p for p in source.rglob("*") if p.suffix.lower() in VIDEO_SUFFIXES and p.name[0] != ".")
    if inside:
        yield from ((video, str(video.relative_to(source).with_suffix(""))) for video in inside)
    elif is_video(source):
        yield source, source.resolve().name if source.is_dir() else source.stem
    else:
        raise SignscribeError(f"{source}: this is not video.")
