import pytest

from signscribe.text.hangul import join_morphemes
from signscribe.text.kkma import analyse


@pytest.mark.parametrize(
    ("morphemes", "word"),
    [
        ("나 었 어요", "났어요"),
        ("하 ㅂ니다", "합니다"),
        ("하 었 어요", "했어요"),
        ("들어오 았 어요", "들어왔어요"),
        ("다치 었 어요 .", "다쳤어요."),
        ("맞 었 어요", "맞았어요"),
        ("먹 ㄹ", "먹을"),
        ("살 ㅂ니다", "삽니다"),
        ("아프 아요", "아파요"),
        ("집 에", "집에"),
        ("119 에", "119에"),
    ],
)
def test_morphemes_are_joined_by_the_rules_of_conjugation(morphemes, word):
    assert join_morphemes(morphemes.split()) == word


def test_kkma_splits_words_and_survives_blank_text_and_emoji():
    plain, blank, emoji, english = analyse(["집에 불이 났어요.", "  ", "불이 😀 났어요🔥", "no Korean"])
    assert plain == [["집", "에"], ["불", "이"], ["나", "었", "어요", "."]]
    assert blank == []
    assert emoji[1:] == [["😀"], ["나", "었", "어요", "🔥"]]
    assert english == [["no"], ["Korean"]]


def test_the_jvm_never_starts_in_this_process():
    import jpype

    analyse(["불이 났어요"])
    assert not jpype.isJVMStarted()
