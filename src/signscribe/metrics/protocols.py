"""Named conventions for what is done to text before it is scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from signscribe.errors import SignscribeError, unknown_name
from signscribe.metrics import phoenix_rules as rules
from signscribe.text.kkma import analyse

CleanUp = Callable[[Sequence[str]], list[list[str]]]
"""From sentences to their tokens."""


def _each(*steps: Callable[[list[str]], list[str]]) -> CleanUp:
    def clean_up(sentences: Sequence[str]) -> list[list[str]]:
        tokens = [sentence.split() for sentence in sentences]
        for step in steps:
            tokens = [step(words) for words in tokens]
        return tokens

    return clean_up


def _lower(words: list[str]) -> list[str]:
    return [word.lower() for word in words]


def _mark_empty(words: list[str]) -> list[str]:
    return words or ["[EMPTY]"]


def _with_full_stops(sentences: Sequence[str]) -> list[list[str]]:
    """Lower case, ending in the token ".". Where a system writes that itself, a sentence without it stays without."""
    tokens = _each(_lower)(sentences)
    if 2 * sum(words[-1:] == ["."] for words in tokens) > len(tokens):
        return tokens
    return [[*" ".join(words).removesuffix(".").split(), "."] for words in tokens]


def _morphemes(sentences: Sequence[str]) -> list[list[str]]:
    return [[morpheme for word in analysis for morpheme in word] for analysis in analyse(sentences)]


@dataclass(frozen=True)
class Convention:
    hypothesis: CleanUp
    reference: CleanUp
    sclite_costs: bool = False
    split_punctuation_for_bleu: bool = False
    smooth_bleu: bool = False


_SIGNJOEY_GLOSS = _each(rules.signjoey_glosses)

PROTOCOLS: dict[str, dict[str, Convention]] = {
    "plain": {
        "text": Convention(_each(), _each(), split_punctuation_for_bleu=True, smooth_bleu=True),
        "gloss": Convention(_each(), _each(), smooth_bleu=True),
    },
    "phoenix2014": {"gloss": Convention(_each(rules.hypothesis_2014, _mark_empty, _lower), _each(_lower), True)},
    "phoenix2014-merged": {
        "gloss": Convention(_each(rules.hypothesis_2014, rules.merge_repeats, _mark_empty, _lower), _each(_lower), True)
    },
    "phoenix2014t": {
        "gloss": Convention(
            _each(rules.hypothesis_2014t, _mark_empty, _lower), _each(rules.reference_2014t, _lower), True
        )
    },
    "signjoey": {
        "text": Convention(_with_full_stops, _with_full_stops, True),
        "gloss": Convention(_SIGNJOEY_GLOSS, _SIGNJOEY_GLOSS, True),
    },
    "keti": {"text": Convention(_morphemes, _morphemes), "gloss": Convention(_each(), _each())},
}


def get_convention(protocol: str, target: str | None = None) -> tuple[str, Convention]:
    """The target, which by default is the protocol's first, and the protocol's convention for it."""
    if protocol not in PROTOCOLS:
        raise unknown_name("protocol", protocol, PROTOCOLS)
    target = target or next(iter(PROTOCOLS[protocol]))
    if target not in ("text", "gloss"):
        raise unknown_name("target", target, ["text", "gloss"])
    if target not in PROTOCOLS[protocol]:
        suitable = ", ".join(name for name, targets in PROTOCOLS.items() if target in targets)
        raise SignscribeError(f"The protocol {protocol} scores glosses, not {target}. For {target}, use: {suitable}.")
    return target, PROTOCOLS[protocol][target]
