"""The clean-up of glosses that PHOENIX scores are computed after. docs/scoring.md has the rules as a table."""

import re
from itertools import groupby

_NEVER_SCORED = {"__LEFTHAND__", "__EPENTHESIS__", "__EMOTION__", "__PU__"}
_MARKER = re.compile(r"__[^_ ]*__")
_SPELLING = (
    re.compile(r"(?<!\S)((?:[A-Z]|SCH|NN)(?:\+(?:[A-Z]|SCH|NN))*) ([A-Z])(?![^ +])"),
    re.compile(r"(?<!\S)((?:(?:[A-Z]|SCH|NN)\+)*[A-Z]) (NN)(?![^ +])"),
)


def merge_repeats(glosses: list[str]) -> list[str]:
    return [gloss for gloss, _ in groupby(glosses)]


def hypothesis_2014(glosses: list[str]) -> list[str]:
    """The official script sees one gloss a line, so its rules for several glosses never fire."""
    cleaned = []
    for gloss in glosses:
        gloss = re.sub("loc-|cl-|qu-|poss-|lh-", "", gloss).replace("S0NNE", "SONNE").replace("HABEN2", "HABEN")
        gloss = re.sub("ZEIGEN$", "ZEIGEN-BILDSCHIRM", gloss)
        cleaned.append(re.sub("(?<=[A-Z]{2})RAUM", "", gloss).replace("-PLUSPLUS", ""))
    return [gloss for gloss in cleaned if gloss and gloss not in _NEVER_SCORED]


def hypothesis_2014t(glosses: list[str]) -> list[str]:
    return merge_repeats(_simplify_2014t(glosses))


def reference_2014t(glosses: list[str]) -> list[str]:
    glosses = _join_phrases(_simplify_2014t(glosses))
    merged = []
    for gloss, run in groupby(glosses):
        repeats = len(list(run))
        # The script merges pairs of plain words, four times over.
        merged += [gloss] * (-(-repeats // 16) if re.fullmatch("[A-Z]+", gloss) else repeats)
    return merged


def signjoey_glosses(glosses: list[str]) -> list[str]:
    """SignJoey runs the 2014T rules on whole sentences, on both sides, and merges every repeat."""
    return merge_repeats(_join_phrases(_simplify_2014t(glosses)))


def _simplify_2014t(glosses: list[str]) -> list[str]:
    kept = (gloss for gloss in glosses if not _MARKER.fullmatch(gloss))
    bare = (re.sub("^(loc-)?(cl-)?", "", gloss).removesuffix("-PLUSPLUS") for gloss in kept)
    return [re.sub("(?<=[A-Z])RAUM$", "", gloss) for gloss in bare if gloss]


def _join_phrases(glosses: list[str]) -> list[str]:
    sentence, before = re.sub(r"(?<!\S)WIE AUSSEHEN(?!\S)", "WIE-AUSSEHEN", " ".join(glosses)), None
    while sentence != before:
        before = sentence
        for pattern in _SPELLING:
            sentence = pattern.sub(r"\1+\2", sentence)
    return sentence.split()
