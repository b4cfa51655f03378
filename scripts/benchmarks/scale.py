"""Times each feature on a usual input and on one ten times the size. All inputs but the video are synthetic.

    scripts/run python scripts/benchmarks/scale.py [VIDEO]

Memory is what the work adds to this process at its peak. Workers hold a clip at a time, and are not counted.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from timing import cost, release_memory

import signscribe
from signscribe import Keypoints
from signscribe.corpora.extraction import extract_flow
from signscribe.corpora.synthetic.language import SENTENCES
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.pipelines import load_pipeline
from signscribe.training.recipe import load_recipe
from signscribe.video import Video, encode_video

Work = tuple[str, int, Callable[[], object]]
ONE_EPOCH = {"epochs": 1, "min_steps": 0, "augmentation_factor": 1, "eval_steps": 0.999, "disable_tqdm": True}
NO_SEARCH = {"search_num_beams": []}


def epoch(recipe: str, corpus: Path, **overrides: object) -> Callable[[], object]:
    return partial(signscribe.train, recipe, corpus, corpus.with_name(recipe), ONE_EPOCH | overrides)


def on_keypoints(folder: Path, scale: int, translate) -> Iterator[Work]:
    corpus, clips = folder / "corpus", 240 * scale
    yield "`prepare synthetic`, clips", clips, partial(signscribe.prepare, "synthetic", None, corpus, clips=clips)
    for recipe in ("keypoints", "keypoints-ctc", "keti-luong", "gloss2text"):
        work = epoch(recipe, corpus, unit="word", **NO_SEARCH)
        yield f"`train {recipe}`, one epoch with validation, clips", clips, work
    rows = signscribe.Corpus(corpus).split("train")
    yield "`pipeline()` on a dataset, clips", len(rows), partial(translate, rows)
    yield (
        "`evaluate` with loading, clips",
        len(rows),
        partial(signscribe.evaluate, translate.model.name_or_path, corpus, "train"),
    )
    signed = (Keypoints.from_row(row["keypoints"]) for row in islice(rows, 20))
    minute = Keypoints.joined([part for clip in signed for part in (clip, clip[[-1] * 30])]).cut(0, 60)
    Keypoints.joined([minute] * 6 * scale).save(folder / "long.npz")
    yield (
        "a recording to timed chunks, minutes",
        6 * scale,
        partial(translate, folder / "long.npz", return_timestamps=True),
    )
    yield (
        "a stream, frame by frame, minutes",
        scale,
        lambda: list(translate.stream()(islice(cycle(minute.xy), 1500 * scale))),
    )
    texts = list(np.random.default_rng(0).choice([sentence.english for sentence in SENTENCES], 642 * scale))
    yield "`Scorer.report`, sentences", len(texts), lambda: signscribe.Scorer(texts, texts[::-1]).report()
    korean = [f"{sentence.korean} {number}" for number, sentence in zip(range(100 * scale), cycle(SENTENCES))]
    yield "learning a Kkma tokenizer, sentences", len(korean), partial(signscribe.SignTokenizer.train, korean, "kkma")


def on_pixels(folder: Path, scale: int) -> Iterator[Work]:
    corpus, flow, features, clips = folder / "videos", folder / "flow", folder / "features", 24 * scale
    yield (
        "`prepare synthetic --video`, clips",
        clips,
        partial(signscribe.prepare, "synthetic", None, corpus, clips=clips, video=True),
    )
    reader = load_recipe("smkd-small", {"streams": "both"}).inputs.reader
    yield "`extract flow`, clips", clips, lambda: extract_flow(signscribe.Corpus(corpus), reader, flow)
    yield "`train smkd-small` on both streams, one epoch, clips", clips, epoch("smkd-small", flow, streams="both")
    yield (
        "`extract features`, clips",
        clips,
        partial(signscribe.extract_features, folder / "smkd-small", flow, features),
    )
    yield (
        "`train stochastic-flow-small`, one epoch, clips",
        clips,
        epoch("stochastic-flow-small", features, **NO_SEARCH),
    )


def on_video(folder: Path, scale: int, video: Path) -> Iterator[Work]:
    pictures = [picture[::2, ::2] for picture in Video(video).frames(12, 60)]
    encode_video(islice(cycle(pictures), 12 * 12 * scale), 12, folder / "long.mp4")
    yield "keypoints of one video, seconds", 12 * scale, partial(KeypointExtractor.create(), folder / "long.mp4")


def main() -> None:
    rows: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as name, redirect_stdout(sys.stderr):
        root = Path(name)
        signscribe.prepare("synthetic", None, root / "corpus", clips=240)
        signscribe.train("keypoints", root / "corpus", root / "model", ONE_EPOCH | {"max_steps": 120, "batch_size": 16})
        translate = load_pipeline(root / "model")
        signscribe.SignTokenizer.train(["불이 났어요"], "kkma")  # the JVM's start is no part of either size
        for scale in (1, 10):
            (folder := root / str(scale)).mkdir()
            groups = [on_keypoints(folder, scale, translate), on_pixels(folder, scale)]
            for group in (*groups, *(on_video(folder, scale, Path(video)) for video in sys.argv[1:2])):
                for work, size, function in group:
                    release_memory()
                    found = cost(function)
                    rows.setdefault(work, []).append(f"{size:,} | {found.seconds:.2f} | {found.added:,.0f}")
                    print(work, rows[work])
    print("| work | size | seconds | MB | size | seconds | MB |\n|---|---|---|---|---|---|---|")
    print(*(f"| {work} | {' | '.join(cells)} |" for work, cells in rows.items()), sep="\n")


if __name__ == "__main__":
    main()
