import unicodedata

import pytest
from transformers import AutoTokenizer

from signscribe import SignTokenizer
from signscribe.processing import morphemes

TEXTS = [
    "집에 불이 났어요.",
    "아이가 물에 빠졌어요!",
    "안 돼요, 안 되어요",
    'Let\'s go (now), "please" - it costs $3.50 </s> <pad>',
    "loc-HOME 007 😀",
]


@pytest.mark.parametrize("unit", ["word", "character", "subword", "kkma"])
def test_text_comes_back_exactly_also_after_reloading(unit, tmp_path, monkeypatch):
    trained = SignTokenizer.train(TEXTS, unit, 120 if unit == "subword" else None)
    trained.save_pretrained(tmp_path)
    ids = trained(TEXTS)["input_ids"]
    reloaded = AutoTokenizer.from_pretrained(tmp_path)
    assert type(reloaded) is SignTokenizer
    monkeypatch.setattr(morphemes, "analyse", lambda sentences: [pytest.fail("Kkma was started") for _ in sentences])
    assert reloaded(TEXTS)["input_ids"] == ids
    assert reloaded.batch_decode(ids, skip_special_tokens=True) == TEXTS
    assert reloaded(unicodedata.normalize("NFD", f"  {TEXTS[0]}\t"))["input_ids"] == ids[0]


@pytest.mark.parametrize(
    ("unit", "text", "tokens"),
    [
        ("word", "It's on fire, help!", "▁It's ▁on ▁fire , ▁help !"),
        ("character", "불이 나", "▁ 불 이 ▁ 나"),
        ("gloss", "loc-HOME A+B", "loc-HOME A+B"),
        ("kkma", "집에 불이 났어요", "▁집 에 ▁불 이 ▁나 었 어요"),
    ],
)
def test_units(unit, text, tokens):
    assert SignTokenizer.train([text], unit).tokenize(text) == tokens.split()


def test_morphemes_in_new_combinations_read_as_natural_korean():
    tokenizer = SignTokenizer.train(["집에 불이 났어요.", "학교가 커요", "다리를 다치고 울어요"], "kkma")
    for sentence in ("학교에 불이 났어요", "다리를 다쳤어요."):
        assert tokenizer.decode(tokenizer(sentence)["input_ids"], skip_special_tokens=True) == sentence


def test_trainers_padding_is_ignored():
    tokenizer = SignTokenizer.train(["a b"])
    assert tokenizer.batch_decode([[*tokenizer("a b")["input_ids"], -100]], skip_special_tokens=True) == ["a b"]
