"""Turns the tables of RWTH-BOSTON-104, as Udacity's AIND-Recognizer has them, into clips and a manifest.

python dataset_scripts/boston104_manifest.py TABLES OUT
signscribe prepare manifest OUT/manifest.csv corpora/boston --layout left_wrist,right_wrist,nose --fps 30
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

tables, output = map(Path, sys.argv[1:])
output.mkdir(parents=True)
for video, frames in pd.read_csv(tables / "hands_condensed.csv").groupby("video"):
    columns = [f"{point}-{axis}" for point in ("left", "right", "nose") for axis in "xy"]
    np.save(output / f"{video}.npy", frames.sort_values("frame")[columns].to_numpy(np.float32).reshape(-1, 3, 2))
rows = [
    {"path": f"{video}.npy", "gloss": " ".join(words.word), "signer": words.speaker.iloc[0], "split": split}
    for split in ("train", "test")
    for video, words in pd.read_csv(tables / f"{split}_words.csv").sort_values("startframe").groupby("video")
]
pd.DataFrame(rows).to_csv(output / "manifest.csv", index=False)
