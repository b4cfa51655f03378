"""Splits for annotations that come without any."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from signscribe.corpora.records import Record
from signscribe.errors import SignscribeError

SplitBy = Literal["signer", "clip", "none"]
MIN_SIGNERS = 3
_HELD_OUT_SHARE = 0.1


def assign_splits(records: list[Record], split_by: SplitBy | None) -> tuple[list[Record], str]:
    """Hold out about a tenth each for validation and test, and say what was done. The rows' order does not matter."""
    signers = Counter(record.signer for record in records if record.signer)
    if split_by == "signer" and len(signers) < MIN_SIGNERS:
        raise SignscribeError(f"Splitting by signer needs {MIN_SIGNERS} known signers, and there are {len(signers)}.")
    if split_by == "clip":
        held_out = _hold_out(Counter(record.id for record in records), len(records))
        note = "No splits were given, so clips were split at random. Test scores will say nothing about new signers."
        return [replace(record, split=held_out.get(record.id, "train")) for record in records], note
    if split_by != "none" and len(signers) >= MIN_SIGNERS:
        held_out = _hold_out(signers, len(records))
        test, validation = (sum(split == name for split in held_out.values()) for name in ("test", "validation"))
        note = (
            f"No splits were given, so the corpus was split by signer: {validation} for validation, {test} for test, "
            "and all other clips for training."
        )
        return [replace(record, split=held_out.get(record.signer or "", "train")) for record in records], note
    note = "No splits were given, so every clip is in train."
    if split_by is None:
        note += (
            f" Splitting by signer needs {MIN_SIGNERS} known signers, and there are {len(signers)}."
            " To hold clips out, add a split column or pass --split-by clip."
        )
    return [replace(record, split="train") for record in records], note


def shuffled(names: Sequence[str]) -> list[str]:
    """An arbitrary order that is the same on every machine."""
    return sorted(names, key=lambda name: hashlib.sha1(name.encode()).digest())


def _hold_out(sizes: Counter[str], total: int) -> dict[str, str]:
    held_out: dict[str, str] = {}
    target = _HELD_OUT_SHARE * total
    for split in ("test", "validation"):
        free = [name for name in shuffled(list(sizes)) if name not in held_out]
        taken = 0
        for rank, name in enumerate(free):
            leaves_enough = len(sizes) - len(held_out) > (2 if split == "test" else 1)
            if leaves_enough and abs(taken + sizes[name] - target) < abs(taken - target):
                held_out[name] = split
                taken += sizes[name]
            elif rank == len(free) - 1 and not taken and len(free) > 1:
                held_out[min(free, key=sizes.__getitem__)] = split
    return held_out
