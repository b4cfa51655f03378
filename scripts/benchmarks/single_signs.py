"""What a model of single signs does for unseen signers, beyond its accuracy.

    scripts/run python scripts/benchmarks/single_signs.py confidence CORPUS MODEL
    scripts/run python scripts/benchmarks/single_signs.py recordings CORPUS MODEL
    scripts/run python scripts/benchmarks/single_signs.py new-signs CORPUS FOLDER

The last trains its three models in FOLDER, and keeps those that are already there.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

import signscribe
from signscribe import Keypoints
from signscribe.keypoints.signer import centre_and_radius, trim_to_signing
from signscribe.metrics.calibration import calibration_error
from signscribe.pipelines import load_pipeline

NEW_SIGNS, EXAMPLES = 20, 3


def confidence(corpus: signscribe.Corpus, model: Path, split: str) -> None:
    rows = corpus.split(split)
    results = load_pipeline(model)(rows, segment=False)
    scores = np.array([result["score"] for result in results])
    right = np.array([result["text"] == text for result, text in zip(results, rows["text"][:], strict=True)])
    print(f"accuracy {100 * right.mean():.1f}, calibration error {calibration_error(scores, right):.3f}")
    print(
        f"of the {(scores >= 0.9).sum()} answers scored 0.9 or more, {100 * right[scores >= 0.9].mean():.1f}% are right"
    )


def spliced(clips: list[Keypoints], held: bool, rng: np.random.Generator) -> tuple[Keypoints, np.ndarray]:
    """With 1 to 2 s after each sign, in which the hands are gone, or are `held` with a tremor of 3% of their radius."""
    parts = []
    for clip in map(trim_to_signing, clips):
        xy = np.repeat(clip.xy[-1:], round(rng.uniform(1, 2) * clip.fps), axis=0)
        radius = np.nanmedian(centre_and_radius(clip.xy.reshape(len(clip), 2, -1, 2))[1])
        xy = xy + rng.normal(0, 0.03 * radius, xy.shape) if held else xy * np.nan
        parts += [clip, Keypoints.create(xy, clip.layout, clip.fps)]
    return Keypoints.joined(parts), np.cumsum([0, *(part.seconds for part in parts)])[:-1].reshape(-1, 2)


def recordings(corpus: signscribe.Corpus, model: Path, split: str) -> None:
    rows, translate, rng = corpus.split(split).to_list(), load_pipeline(model), np.random.default_rng(0)
    cut = sum(result["text"] == row["text"] for result, row in zip(translate(rows, segment=False), rows, strict=True))
    print(f"cut clips: accuracy {100 * cut / len(rows):.1f}")
    for held in (False, True):
        counts, delays = Counter(), []
        for signer in sorted({row["signer"] for row in rows}):
            own = [row for row in rows if row["signer"] == signer]
            whole, signs = spliced([Keypoints.from_row(row["keypoints"]) for row in own], held, rng)
            chunks = translate(whole, return_timestamps=True)["chunks"]
            times = np.array([chunk["timestamp"] for chunk in chunks]).reshape(-1, 2)
            overlaps = (times[:, 0] < signs[:, 1:]) & (times[:, 1] > signs[:, :1])
            stream = translate.stream()
            heard = [(s, n / whole.fps) for n, frame in enumerate(whole.xy, 1) for s in stream.push(frame)]
            heard += [(sentence, whole.seconds) for sentence in stream.close()]
            counts["differing"] += [sentence["text"] for sentence, _ in heard] != [chunk["text"] for chunk in chunks]
            for row, touching, (_, end) in zip(own, overlaps, signs, strict=True):
                if touching.sum() == 1 and overlaps[:, touching].sum() == 1:
                    counts["own"] += 1
                    counts["right"] += chunks[touching.argmax()]["text"] == row["text"]
                    delays += [time - end for _, time in heard[touching.argmax() :][:1]]
        print(
            f"hands {'held' if held else 'gone'}: {100 * counts['own'] / len(rows):.1f}% have a segment of their own, "
            f"accuracy {100 * counts['right'] / len(rows):.1f}; {counts['differing']} streams differ from their file, "
            f"and they answer at most {max(delays):.2f} s into a pause"
        )


def new_signs(corpus: signscribe.Corpus, folder: Path, split: str) -> None:
    """The new signs are drawn at random. They have no validation split, as a user with three examples has none."""
    words = sorted(set(corpus.split("train")["text"][:]))
    new = set(np.random.default_rng(0).choice(words, NEW_SIGNS, replace=False))
    for name in corpus.files:
        rows, seen = corpus.split(name), Counter()
        known, fresh = [], []
        for index, text in enumerate(rows["text"][:]):
            seen[text] += 1
            if text not in new:
                known.append(index)
            elif name != "train" or seen[text] <= EXAMPLES:
                fresh.append(index)
        parts = {f"known/{name}": known, "new/train" if name == "train" else f"unseen/{name}": fresh}
        for path, chosen in parts.items():
            if not (folder / f"{path}.parquet").exists():
                rows.select(chosen, keep_in_memory=True).to_parquet(folder / f"{path}.parquet")
    for name, data, start in (("base", "known", None), ("tuned", "new", folder / "base"), ("scratch", "new", None)):
        if not (folder / name).exists():
            signscribe.train("keypoints", folder / data, folder / name, from_model=start)
    for name in ("scratch", "tuned"):
        print(f"{name}: accuracy {signscribe.evaluate(folder / name, folder / 'unseen', split)['accuracy']:.1f}")
    translate = load_pipeline(folder / "base")
    known, unknown = (
        np.array(
            [result["score"] for result in translate(signscribe.Corpus(folder / data).split(split), segment=False)]
        )
        for data in ("known", "unseen")
    )
    area = mannwhitneyu(known, unknown)[0] / len(known) / len(unknown)
    print(f"AUROC of {len(known)} known against {len(unknown)} unknown: {area:.3f}")
    print(f"min_score=0.5 declines {100 * (known < 0.5).mean():.0f}% and {100 * (unknown < 0.5).mean():.0f}% of them")


if __name__ == "__main__":
    measures = {"confidence": confidence, "recordings": recordings, "new-signs": new_signs}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("corpus", type=signscribe.Corpus)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    measures[arguments.measure](arguments.corpus, arguments.folder, arguments.split)
