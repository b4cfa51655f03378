"""Compares settings of a recipe by cross-validation over a corpus's training and validation clips.

    scripts/run python scripts/benchmarks/cross_validation.py keypoints corpora/wlasl "" mixup=0 "mirror=false lr=.01"

Each argument after the corpus is a variant: overrides between spaces. The test split is never read.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from datasets import concatenate_datasets, disable_progress_bars

import signscribe


def folds_by_signer(signers: list[str], folds: int) -> np.ndarray:
    """The signers are dealt out by size, back and forth. The one with most clips always stays in training."""
    deal = [*range(folds), *reversed(range(folds))]
    fold_of = {name: deal[rank % len(deal)] for rank, (name, _) in enumerate(Counter(signers).most_common()[1:])}
    return np.array([fold_of.get(name, -1) for name in signers])


def write_folds(corpus: signscribe.Corpus, folder: Path, by: str, folds: int) -> list[Path]:
    rows = concatenate_datasets([corpus.split(name) for name in ("train", "validation") if name in corpus.files])
    shuffled = np.random.default_rng(0).permutation(len(rows)) % folds
    fold_of = folds_by_signer(rows["signer"][:], folds) if by == "signer" else shuffled
    for fold in range(folds):
        for split, chosen in (("train", fold_of != fold), ("test", fold_of == fold)):
            rows.select(np.flatnonzero(chosen), keep_in_memory=True).to_parquet(folder / f"{fold}/{split}.parquet")
    return [folder / str(fold) for fold in range(folds)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recipe")
    parser.add_argument("corpus")
    parser.add_argument("variants", nargs="+")
    parser.add_argument("--by", choices=["signer", "clip"], default="signer")
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--only", type=int, help="Run this many of the folds.")
    parser.add_argument("--keep", type=Path, help="A folder to leave the folds and the last models in.")
    arguments = parser.parse_args()
    disable_progress_bars()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = signscribe.Corpus(arguments.corpus)
        folds = write_folds(corpus, arguments.keep or Path(scratch), arguments.by, arguments.folds)[: arguments.only]
        print("| variant | clips | accuracy | WER | seconds of a core, each fold |\n|---|---|---|---|---|")
        for variant in arguments.variants:
            start, hypotheses, references = time.process_time(), [], []
            for fold in folds:
                overrides = ["disable_tqdm=true", "eval_steps=0.5", *variant.split()]
                signscribe.train(arguments.recipe, fold, fold / "model", overrides, overwrite=True)
                report = signscribe.evaluate(fold / "model", fold)
                hypotheses += report["hypotheses"].values()
                references += signscribe.Corpus(fold).split("test", [])[report["target"]][:]
            scores = signscribe.Scorer(hypotheses, references, target=report["target"]).scores()
            seconds = (time.process_time() - start) / len(folds)
            row = f"{variant} | {len(references)} | {scores['accuracy']:.1f} | {scores['wer']:.1f} | {seconds:.0f}"
            print(f"| {row} |", flush=True)


if __name__ == "__main__":
    main()
