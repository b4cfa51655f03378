"""Memory of the `stochastic` recipe at the paper's size, on random features with PHOENIX-2014T's clip lengths.

ANNOTATIONS is a SignJoey annotation file with `num_frames`, such as phoenix14t.annotations.train.

    scripts/run python scripts/benchmarks/stochastic_memory.py ANNOTATIONS
"""

import csv
import resource
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

import signscribe
from signscribe.corpora.safe_pickle import load_pickle

CLIPS, EPOCHS = 320, 3


def stand_in_corpus(annotations: Path, folder: Path) -> Path:
    """The longest clip and a random sample. Further references bring in the whole vocabulary."""
    rng = np.random.default_rng(0)
    entries = sorted(load_pickle(annotations), key=lambda entry: -entry["num_frames"])
    chosen = [entries[index] for index in (0, *rng.choice(len(entries), CLIPS + 31, replace=False))]
    with (folder / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["path", "text", "references", "split"])
        for index, entry in enumerate(chosen):
            np.save(folder / f"{index}.npy", rng.standard_normal((entry["num_frames"], 1024), np.float32))
            others = "|".join(other["text"] for other in entries[index::CLIPS]) if index < CLIPS else ""
            table.writerow([f"{index}.npy", entry["text"], others, "train" if index < CLIPS else "validation"])
    signscribe.prepare("manifest", folder / "manifest.csv", folder / "corpus", features=True)
    return folder / "corpus"


def watch(samples: list[int]) -> None:
    while True:
        samples.append(psutil.Process().memory_info().rss)
        time.sleep(0.1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        corpus, samples = stand_in_corpus(Path(sys.argv[1]), Path(name)), []
        threading.Thread(target=watch, args=(samples,), daemon=True).start()
        overrides = {"epochs": EPOCHS, "eval_steps": CLIPS // 32, "search_num_beams": []}
        signscribe.train("stochastic", corpus, Path(name, "model"), overrides)
    stretches = ", ".join(f"{part.max() / 1e9:.2f}" for part in np.array_split(np.array(samples), 2 * EPOCHS))
    print(f"Highest resident GB in each sixth of the run: {stretches}")
    print(f"Peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB")
