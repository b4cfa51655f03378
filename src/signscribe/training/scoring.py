"""`score`: any system's output against references, from files."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from signscribe.corpora.transcripts import Transcript, align, read_transcript, with_leading_ids
from signscribe.errors import SignscribeError
from signscribe.metrics import PROTOCOLS, Scorer
from signscribe.metrics.protocols import get_convention

PathName = str | os.PathLike


def score(
    hypotheses: PathName,
    references: PathName | Sequence[PathName],
    target: str | None = None,
    protocol: str = "plain",
    split: str | None = None,
    baseline: PathName | None = None,
) -> dict[str, Any]:
    """Score a file of hypotheses. Each further file of `references` adds right answers.

    Args:
        target: `text` or `gloss`, where the references have both.
        baseline: a second system's file. The report then has a `comparison`, from the paired bootstrap.
    """
    paths = [references] if isinstance(references, str | os.PathLike) else references
    first, *others = (_without_trailing_blanks(read_transcript(Path(path), split)) for path in paths)
    system = with_leading_ids(read_transcript(Path(hypotheses), split), first)
    first = with_leading_ids(first, system)
    target = get_convention(protocol, target or _evident_target(system, first, protocol))[0]
    if not first.has(target):
        raise SignscribeError(f"{first.path} has no {target} to score against.")
    answers = first.sentences(target)
    for other in others:
        answers = [own + more for own, more in zip(answers, _matched(other, first, target), strict=True)]
    answers = [list(filter(str.strip, group)) or [""] for group in answers]
    scorer = Scorer([group[0] for group in _matched(system, first, target)], answers, protocol, target)
    report = scorer.report([record.signer for record in first.records])
    if absent := align(system, first).count(None):
        report["absent_hypotheses"] = absent
    if baseline is not None:
        texts = [group[0] for group in _matched(read_transcript(Path(baseline), split), first, target)]
        report["comparison"] = scorer.compare(Scorer(texts, answers, protocol, target))
    return report


def _without_trailing_blanks(references: Transcript) -> Transcript:
    records = list(references.records)
    while not references.has_ids and records and not (records[-1].text or records[-1].gloss or "").strip():
        records.pop()
    return replace(references, records=records)


def _matched(transcript: Transcript, references: Transcript, target: str) -> list[list[str]]:
    transcript = with_leading_ids(transcript, references)
    # A table of hypotheses with a single column of sentences means that column, whatever its name.
    sentences = transcript.sentences(target if transcript.has(target) else "text")
    return [[""] if index is None else sentences[index] for index in align(transcript, references)]


def _evident_target(system: Transcript, references: Transcript, protocol: str) -> str:
    """The protocol, the kind of file or the references decide; failing that, which vocabulary the hypotheses use."""
    get_convention(protocol)
    if "text" not in PROTOCOLS[protocol] or {system.path.suffix.lower(), references.path.suffix.lower()} & {
        ".ctm",
        ".stm",
    }:
        return "gloss"
    if not references.in_columns:
        if protocol == "signjoey" and all(
            text.replace("loc-", "").isupper() for [text] in references.sentences("text")[:3]
        ):
            raise SignscribeError(f"{references.path} may hold glosses or text. Say which with --target.")
        return "text"
    words = [
        word for [text, *_] in system.sentences("text" if system.has("text") else "gloss") for word in text.split()
    ]

    def known_words(target: str) -> tuple[bool, int]:
        vocabulary = {word for group in references.sentences(target) for text in group for word in text.split()}
        return bool(vocabulary), sum(word in vocabulary for word in words)

    return max(("text", "gloss"), key=known_words)
