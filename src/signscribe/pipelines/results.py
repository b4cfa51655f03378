"""What a caller asks of a pipeline, and the form in which it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from signscribe.settings import Settings

NOBODY_SIGNS = "Nobody is signing: no hands are up and moving."
MAX_ALTERNATIVES = 100


class Request(Settings):
    return_timestamps: bool = False
    segment: bool | None = None
    """Whether to look for several sentences. By default, when timestamps are wanted or the input cannot be one."""
    top_k: int | None = Field(default=None, ge=1, le=MAX_ALTERNATIVES)
    min_score: float = Field(default=0.0, ge=0, le=1)


@dataclass(frozen=True)
class Part:
    """A gloss, from `start` to `end` as shares of its clip's length."""

    text: str
    start: float
    end: float
    score: float


@dataclass(frozen=True)
class Answer:
    """`rivals` are other texts, each with its share of the probability that the model does not give to `text`."""

    text: str
    confidence: float
    rivals: Sequence[tuple[str, float]] = ()
    parts: Sequence[Part] | None = None


def declined(reason: str | None) -> dict[str, Any]:
    return {"text": "", "score": 0.0, "warning": reason, "chunks": []}


def ranked(answer: Answer, score: float, count: int) -> list[dict[str, Any]]:
    """The answer and its rivals, which divide the chance that it is wrong."""
    scores = {answer.text: score}
    for text, share in sorted(answer.rivals, key=lambda rival: -rival[1]):
        if text:
            scores.setdefault(text, min(score, min(share, 1.0) * (1 - score)))
    return [{"text": text, "score": own} for text, own in scores.items()][:count]


def joined(results: list[dict[str, Any]], request: Request) -> dict[str, Any]:
    """One input's result from those of its sentences. Its score is that of the least certain."""
    spoken = [result for result in results if result["text"]]
    if len(results) <= 1 or not spoken:
        result = max(results, key=lambda one: one["score"], default=declined(NOBODY_SIGNS))
    else:
        result = {
            "text": " ".join(one["text"] for one in spoken),
            "score": min(one["score"] for one in spoken),
            "chunks": [chunk for one in spoken for chunk in one["chunks"]],
        }
        warnings = list(dict.fromkeys(one["warning"] for one in spoken if "warning" in one))
        if unsure := sum(bool(one["score"]) for one in results if not one["text"]):
            warnings.append(f"{unsure} of {len(spoken) + unsure} sentences score below min_score, and are left out.")
        result |= {"warning": " ".join(warnings)} if warnings else {}
    if request.top_k:
        result.setdefault("alternatives", [{"text": result["text"], "score": result["score"]}] if spoken else [])
    return {key: value for key, value in result.items() if key != "chunks" or request.return_timestamps}
