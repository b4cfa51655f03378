"""What a corpus holds, and what is wrong with it, for reading before anyone trains."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from signscribe.corpora.records import SPLITS, Record

_EXAMPLES = 5


class Summarizer:
    """Counts clip by clip, so that no clip's signing has to be kept."""

    def __init__(self) -> None:
        self._totals: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
        self._words: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._signers: defaultdict[str, set[str]] = defaultdict(set)
        self._first_seen: dict[str, tuple[str, str]] = {}
        self._leaked_clips: list[str] = []
        self._shapes: Counter[str] = Counter()

    def add(self, record: Record, facts: Mapping[str, Any]) -> None:
        split = str(record.split)
        totals = self._totals[split]
        totals["clips"] += 1
        totals["seconds"] += facts.get("seconds", 0)
        if "hands" in facts:
            totals["frames"] += facts["frames"]
            totals["left"] += facts["hands"][0]
            totals["right"] += facts["hands"][1]
            totals["handless"] += not any(facts["hands"])
        if "shape" in facts:
            self._shapes[facts["shape"]] += 1
        if record.signer:
            self._signers[record.signer].add(split)
        for column, texts in (("text", (record.text, *record.references)), ("gloss", (record.gloss,))):
            self._words[split, column].update(word for text in texts if text for word in text.split())
        if "digest" in facts:
            first_id, first_split = self._first_seen.setdefault(facts["digest"], (record.id, split))
            if first_split != split:
                self._leaked_clips.append(f"{first_id} ({first_split}) = {record.id} ({split})")

    def summary(self) -> dict[str, Any]:
        return {
            "splits": {split: self._split(split) for split in SPLITS if split in self._totals},
            "signers": len(self._signers),
            "layouts": dict(self._shapes),
            "leaked_signers": sorted(signer for signer, splits in self._signers.items() if len(splits) > 1),
            "leaked_clips": self._leaked_clips,
        }

    def _split(self, split: str) -> dict[str, Any]:
        totals = self._totals[split]
        facts: dict[str, Any] = {
            "clips": int(totals["clips"]),
            "hours": totals["seconds"] / 3600,
            "signers": sum(split in splits for splits in self._signers.values()),
        }
        for column, noun in (("text", "words"), ("gloss", "glosses")):
            if words := self._words[split, column]:
                known = self._words["train", column]
                facts[f"distinct_{noun}"] = len(words)
                facts[f"unseen_{noun}"] = sum(count for word, count in words.items() if word not in known)
        if totals["frames"]:
            for side in ("left", "right"):
                facts[f"{side}_hand_missing_percent"] = 100 * (1 - totals[side] / totals["frames"])
            facts["clips_without_hands"] = int(totals["handless"])
        return facts


def summary_rows(summary: Mapping[str, Any]) -> list[list[str]]:
    """The summary as a table with one column for each split, the header first."""
    splits = summary["splits"]
    rows = [["", *splits]]
    for key in dict.fromkeys(key for facts in splits.values() for key in facts):
        values = [facts.get(key, 0) for facts in splits.values()]
        label = key.replace("_percent", " (% of frames)").replace("_", " ")
        if key != "hours" or any(values):
            rows.append([label, *(f"{value:,.2f}" if isinstance(value, float) else f"{value:,}" for value in values)])
    return rows


def summary_remarks(summary: Mapping[str, Any]) -> list[str]:
    remarks = list(summary["notes"])
    findings = {
        "duplicate_ids": "Duplicate ids, whose repeats were given a number (#2)",
        "leaked_signers": "Signers that leak between splits, so that scores are not those of new signers",
        "leaked_clips": "Identical clips that leak between splits",
    }
    remarks += [f"{text}: {_some(summary[key])}" for key, text in findings.items() if summary[key]]
    if summary["skipped"]:
        remarks.append(f"Unusable clips that were skipped: {_some(clip['id'] for clip in summary['skipped'])}")
    return remarks


def _some(items: Iterable[str]) -> str:
    listed = list(items)
    return f"{len(listed):,} ({', '.join(listed[:_EXAMPLES])}{', ...' if len(listed) > _EXAMPLES else ''})"
