"""Kkma's morphemes, made reversible.

Kkma turns 났어요 into 나 었 어요, and joining those gives no Korean word. So the analysis of each training word is
kept. It spells every such word back exactly, and spares inference the JVM.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

from signscribe.text.hangul import join_morphemes
from signscribe.text.kkma import analyse

WORD_START = "▁"


class MorphemeTable:
    def __init__(self, analyses: dict[str, str]) -> None:
        """`analyses` maps each word to its morphemes, joined by spaces."""
        self.analyses = analyses

    @classmethod
    def learn(cls, sentences: Sequence[str]) -> "MorphemeTable":
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for sentence, analysis in zip(sentences, analyse(sentences), strict=True):
            for word, morphemes in zip(sentence.split(), analysis, strict=True):
                counts[word][" ".join(morphemes)] += 1
        analyses: dict[str, str] = {}
        taken: set[str] = set()
        for word in sorted(counts, key=lambda word: (-counts[word].total(), word)):
            # Of two words with one analysis (돼요, 되어요), the rarer is cut elsewhere, so that they stay distinct.
            candidates = [counts[word].most_common(1)[0][0], word, " ".join(word)]
            analyses[word] = next((candidate for candidate in candidates if candidate not in taken), word)
            taken.add(analyses[word])
        return cls(analyses)

    def segment(self, sentences: Sequence[str]) -> list[str]:
        """Each sentence as morphemes between spaces, with a mark on the first of each word."""
        new = [sentence for sentence in sentences if any(word not in self.analyses for word in sentence.split())]
        fresh = {
            word: " ".join(morphemes)
            for sentence, analysis in zip(new, analyse(new), strict=True)
            for word, morphemes in zip(sentence.split(), analysis, strict=True)
        }
        return [
            " ".join(WORD_START + (self.analyses.get(word) or fresh[word]) for word in sentence.split())
            for sentence in sentences
        ]

    def spell(self, segmented: str) -> str:
        """The natural text for the output of `segment`."""
        return " ".join(self._spell_word(word.split()) for word in segmented.split(WORD_START) if word.strip())

    def _spell_word(self, morphemes: list[str]) -> str:
        for end in range(len(morphemes), 1, -1):
            if known := self._spellings.get(" ".join(morphemes[:end])):
                return join_morphemes([known, *morphemes[end:]])
        return join_morphemes(morphemes) if len(morphemes) > 1 else self._spellings.get(morphemes[0], morphemes[0])

    @cached_property
    def _spellings(self) -> dict[str, str]:
        spellings = {analysis: word for word, analysis in self.analyses.items()}
        for analysis, word in list(spellings.items()):  # a word that ended a sentence may also stand inside one
            stem, _, last = analysis.rpartition(" ")
            if stem and not last.isalnum() and word.endswith(last):
                spellings.setdefault(stem, word.removesuffix(last))
        return spellings
