"""Our own readers on damaged files: each either reads the file or refuses it by name, quickly and in little memory."""

import gzip
import io
import json
import pickle
import random
import signal
import tracemalloc

import numpy as np
import pytest
import torch

import signscribe
from helpers import openpose_person, random_clip
from signscribe import SignscribeError
from signscribe.corpora.manifest import read_manifest
from signscribe.corpora.signjoey import read_signjoey

ROUNDS, MAX_CPU_SECONDS, MAX_BYTES = 250, 10, 200 << 20
PIECES = [b"\x00", b"\xff\xfe", b"\n", b"\r", b'"', b",", b";", b"\t", b"[", b"]", b"{", b"}", b"-1", b"1e999", b"nan"]
PIECES += [b"null", b"true", b"[]", b"{}", b'"x"', b"9" * 30, b"[" * 3000, b"\xff\xff\xff\x7f", b" ", b"<", b"|"]
VALUES = [None, True, -1, 1e308, 10**30, "", "x", [], {}, [[1]], ["a"], [None] * 75, {"a": 1}, [1e308] * 75]


def damaged_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 6])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 4, 30, len(data)])
        data[start:end] = rng.choice([b"", rng.randbytes(1), rng.choice(PIECES), data[start:end] * 2])
    return bytes(data)


def damaged_tree(value, rng):
    """With one value, at any depth, of another type."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(VALUES)
    copy = type(value)(value)
    key = rng.choice(list(copy)) if isinstance(copy, dict) else rng.randrange(len(copy))
    copy[key] = damaged_tree(copy[key], rng)
    return copy


def either(tree, serialize):
    return lambda rng: damaged_bytes(serialize(tree), rng) if rng.random() < 0.5 else serialize(damaged_tree(tree, rng))


def text(content):
    return lambda rng: damaged_bytes(content.encode(), rng)


def array_file(save):
    def make(rng):
        save(file := io.BytesIO(), random_clip("hands", 2).xy)
        return damaged_bytes(file.getvalue(), rng)

    return make


PERSON = openpose_person(np.dstack([random_clip("openpose137", 1).xy, np.ones((1, 137))])[0].round(1))
CLIPS = [{"name": f"train/{n}", "signer": "s", "gloss": "A B", "text": "a b", "sign": torch.ones(2, 3)} for n in "ab"]
ROWS = [{"path": "a.npy", "text": "a b", "references": ["c"], "start": 0, "end": 1.5, "split": "train"}] * 2
CTM, STM = "a 1 0.00 0.10 A\na 1 0.10 0.10 B\nb 1 0.00 0.10 C\n", "a 1 s 0.0 1.79769e+308 A B\nb 1 s 0.0 9 C\n"
CSV = 'id,path,text,signer,split,start,end\n1,a.npy,"a, b",s,train,0,1.5\n2,a.npy,불,t,dev,0:01,0:02\n'
READERS = {
    "clip_000000000001_keypoints.json": (
        either({"people": [PERSON, PERSON]}, lambda tree: json.dumps(tree).encode()),
        lambda path: signscribe.read_keypoints(path.parent),
    ),
    "m.csv": (text(CSV), read_manifest),
    "m.jsonl": (
        either(ROWS, lambda rows: "\n".join(map(json.dumps, rows if isinstance(rows, list) else [rows])).encode()),
        read_manifest,
    ),
    "h.ctm": (text(CTM), lambda path: signscribe.score(path, path.with_name("good.stm"))),
    "r.stm": (text(STM), lambda path: signscribe.score(path.with_name("good.ctm"), path)),
    "plain.train": (either(CLIPS, pickle.dumps), read_signjoey),
    "packed.train": (lambda rng: damaged_bytes(gzip.compress(pickle.dumps(CLIPS), mtime=0), rng), read_signjoey),
    "a.npy": (array_file(np.save), lambda path: signscribe.read_keypoints(path, HANDS)),
    "a.npz": (array_file(np.savez_compressed), lambda path: signscribe.read_keypoints(path, HANDS)),
}
HANDS = signscribe.keypoints.ArrayFormat(layout="hands")


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_file_is_read_or_refused_by_name(name, tmp_path):
    (tmp_path / "good.ctm").write_text(CTM)
    (tmp_path / "good.stm").write_text(STM)
    (tmp_path / "clip_000000000000_keypoints.json").write_text(json.dumps({"people": [PERSON]}))
    (make, read), path, refused = READERS[name], tmp_path / name, 0
    previous = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail(f"no answer for {path.read_bytes()[:300]}"))
    tracemalloc.start()
    try:
        for seed in range(ROUNDS):
            path.write_bytes(make(random.Random(seed)))
            signal.setitimer(signal.ITIMER_VIRTUAL, MAX_CPU_SECONDS)
            try:
                read(path)
            except SignscribeError as error:
                assert str(tmp_path) in str(error), (seed, error)
                refused += 1
            assert tracemalloc.get_traced_memory()[1] < MAX_BYTES, seed
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
        tracemalloc.stop()
    assert refused
