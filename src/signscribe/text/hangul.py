"""Spelling a Korean word from its morphemes by the regular rules of conjugation."""

from collections.abc import Sequence

_FIRST_SYLLABLE = ord("가")
_VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
_FINALS = " ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"
_SILENT_INITIAL = 11
# A stem's last vowel, and what it becomes when an ending in 아 or 어 merges into it.
_CONTRACTIONS = {
    "ㅏ": "ㅏ",
    "ㅓ": "ㅓ",
    "ㅐ": "ㅐ",
    "ㅔ": "ㅔ",
    "ㅕ": "ㅕ",
    "ㅗ": "ㅘ",
    "ㅜ": "ㅝ",
    "ㅚ": "ㅙ",
    "ㅣ": "ㅕ",
}
_MERGING_ENDINGS = {
    "아",
    "어",
    "았",
    "었",
    "아요",
    "어요",
    "아서",
    "어서",
    "아야",
    "어야",
    "아도",
    "어도",
    "아라",
    "어라",
}


def join_morphemes(morphemes: Sequence[str]) -> str:
    """[나, 었, 어요] gives 났어요, and [하, ㅂ니다] gives 합니다."""
    word = ""
    for morpheme in morphemes:
        word = _attach(word, morpheme)
    return word


def _attach(word: str, morpheme: str) -> str:
    if not word or not morpheme or not "가" <= word[-1] <= "힣":
        return word + morpheme
    initial, vowel, final = _split(word[-1])
    if morpheme[0] in _FINALS[1:]:
        if final in " ㄹ":
            return word[:-1] + _compose(initial, vowel, morpheme[0]) + morpheme[1:]
        linking_initial = _split("스")[0] if morpheme[0] == "ㅂ" else _SILENT_INITIAL
        return word + _compose(linking_initial, "ㅡ", morpheme[0]) + morpheme[1:]
    if morpheme not in _MERGING_ENDINGS:
        return word + morpheme
    _, ending_vowel, ending_final = _split(morpheme[0])
    if final == " " and (vowel in _CONTRACTIONS or vowel == "ㅡ"):
        merged = "ㅐ" if word[-1] == "하" else _CONTRACTIONS.get(vowel, ending_vowel)
        return word[:-1] + _compose(initial, merged, ending_final) + morpheme[1:]
    # Kkma writes 어 for both forms; after a bright vowel it is spelt 아.
    harmonised = "ㅏ" if vowel in "ㅏㅗ" and final != "ㅆ" else "ㅓ"
    return word + _compose(_SILENT_INITIAL, harmonised, ending_final) + morpheme[1:]


def _split(syllable: str) -> tuple[int, str, str]:
    rest, final = divmod(ord(syllable) - _FIRST_SYLLABLE, len(_FINALS))
    initial, vowel = divmod(rest, len(_VOWELS))
    return initial, _VOWELS[vowel], _FINALS[final]


def _compose(initial: int, vowel: str, final: str) -> str:
    return chr(_FIRST_SYLLABLE + (initial * len(_VOWELS) + _VOWELS.index(vowel)) * len(_FINALS) + _FINALS.index(final))
