import re
import shutil
import subprocess
from types import SimpleNamespace

import jiwer
import numpy as np
import pytest
import sacrebleu
from nltk.translate.meteor_score import meteor_score
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from signscribe import Scorer, SignscribeError, load_metric
from signscribe.metrics import phoenix_rules
from signscribe.metrics.alignment_scores import sclite_errors

WORDS = ["fire", "in", "the", "house,", "help", "me.", "불이", "났어요", "3.5", "it's"]


def sentences(rng, count, shortest=1, words=WORDS):
    return [" ".join(rng.choice(words, rng.integers(shortest, 12))) for _ in range(count)]


@pytest.fixture(params=[(0, 40, 1), (1, 40, 3), (2, 3, 2), (3, 1, 1)], ids=str)
def case(request):
    seed, count, most = request.param
    rng = np.random.default_rng(seed)
    hypotheses = sentences(rng, count)
    references = [sentences(rng, rng.integers(1, most + 1)) for _ in range(count)]
    return hypotheses, references, Scorer(hypotheses, references).scores()


def test_bleu_and_chrf_equal_sacrebleu(case):
    hypotheses, references, scores = case
    streams = [[group[i] if i < len(group) else None for group in references] for i in range(max(map(len, references)))]
    for order in range(1, 5):
        expected = sacrebleu.BLEU(max_ngram_order=order).corpus_score(hypotheses, streams).score
        assert scores[f"bleu{order}"] == pytest.approx(expected)
    assert scores["chrf"] == pytest.approx(sacrebleu.corpus_chrf(hypotheses, streams).score)


def test_rouge_and_cider_equal_the_coco_tools(case):
    hypotheses, references, scores = case
    pair = dict(enumerate(references)), {index: [text] for index, text in enumerate(hypotheses)}
    assert scores["rouge_l"] == pytest.approx(100 * Rouge().compute_score(*pair)[0])
    assert scores["cider"] == pytest.approx(Cider().compute_score(*pair)[0])


def test_meteor_equals_nltk_with_exact_matches_only(case):
    hypotheses, references, scores = case
    exact = {"stemmer": SimpleNamespace(stem=str), "wordnet": SimpleNamespace(synsets=lambda word: [])}
    expected = [
        meteor_score([r.split() for r in rs], h.split(), **exact) for h, rs in zip(hypotheses, references, strict=True)
    ]
    assert scores["meteor"] == pytest.approx(100 * np.mean(expected))


def test_wer_equals_jiwer():
    rng = np.random.default_rng(0)
    hypotheses, references = sentences(rng, 50, shortest=0), sentences(rng, 50)
    scores, expected = Scorer(hypotheses, references).scores(), jiwer.process_words(references, hypotheses)
    assert scores["wer"] == pytest.approx(100 * expected.wer)
    assert scores["deletions"] == pytest.approx(100 * expected.deletions / len(" ".join(references).split()))


def test_any_reference_counts_for_accuracy_and_wer():
    scores = Scorer(["a b", "c"], [["x", "a  b"], ["c d", "e f g"]]).scores()
    assert (scores["accuracy"], scores["wer"]) == (50, 25)


def test_short_perfect_output_and_empty_output():
    perfect, empty = Scorer(["a b"], ["a b"]).scores(), Scorer(["", ""], ["a b", "c"]).scores()
    assert (perfect["accuracy"], perfect["chrf"], perfect["bleu2"], perfect["bleu4"]) == (100, 100, 100, 0)
    assert {key for key, value in empty.items() if value} == {"wer", "deletions"}


@pytest.mark.parametrize(
    ("hypotheses", "references", "message"),
    [
        (["a"] * 3, ["a"] * 2, "3 hypotheses for 2"),
        ([], [], "nothing"),
        (["a"], [""], "empty"),
        ([None], ["a"], "strings"),
        (["a" * 30_000], ["a"], "limit"),
    ],
)
def test_scoring_fails_rather_than_invent_a_score(hypotheses, references, message):
    with pytest.raises(SignscribeError, match=message):
        Scorer(hypotheses, references)


def test_phoenix_clean_up_applies_only_under_its_protocol():
    pair = ["HOME GO"], ["loc-HOME GO GO"]
    assert Scorer(*pair, target="gloss").scores()["wer"] == pytest.approx(200 / 3)
    assert Scorer(*pair, "phoenix2014t").scores()["wer"] == 0
    with pytest.raises(SignscribeError, match="scores glosses"):
        Scorer(*pair, "phoenix2014", "text")


@pytest.mark.parametrize(
    ("reference", "hypothesis", "errors"),
    [
        ("A B C D E", "D E F G H", (0, 3, 3)),
        ("A B", "B C", (0, 1, 1)),
        ("A B C", "C D E", (3, 0, 0)),
        ("A B C", "", (1, 2, 0)),
        ("REGEN neg-HABEN", "regen NEG-HABEN", (0, 0, 0)),
        ("__ON__ A __OFF__", "A", (0, 2, 0)),
    ],
)
def test_sclite_alignments(reference, hypothesis, errors):
    scores = Scorer([hypothesis], [reference], "phoenix2014").scores()
    counts = [scores[kind] * len(reference.split()) / 100 for kind in ("substitutions", "deletions", "insertions")]
    assert counts == pytest.approx(errors)


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite, from the package sctk")
def test_alignment_equals_real_sclite_on_random_pairs(tmp_path):
    rng = np.random.default_rng(0)
    sides = {name: sentences(rng, 3000, words=list("abcde")) for name in ("ref", "hyp")}
    for name, texts in sides.items():
        (tmp_path / name).write_text("".join(f"{text} (s_{index:04d})\n" for index, text in enumerate(texts)))
    command = ["sctk", "sclite", "-r", "ref", "trn", "-h", "hyp", "trn", "-i", "rm", "-o", "pra", "stdout"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    theirs = [tuple(map(int, found)) for found in re.findall(r"#I\) \d+ (\d+) (\d+) (\d+)", report)]
    assert [sclite_errors(ref.split(), hyp.split()) for ref, hyp in zip(*sides.values(), strict=True)] == theirs


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        (
            phoenix_rules.hypothesis_2014,
            "__ON__ __PU__ loc-NORDRAUM RAUM poss-EUCH S0NNE ANZEIGEN A B B HABEN2-PLUSPLUS",
            "__ON__ NORD RAUM EUCH SONNE ANZEIGEN-BILDSCHIRM A B B HABEN",
        ),
        (
            phoenix_rules.hypothesis_2014t,
            "__ON__ cl-KOMMEN KOMMEN-PLUSPLUS poss-EUCH SUEDRAUM RAUM A B",
            "KOMMEN poss-EUCH SUED RAUM A B",
        ),
        (
            phoenix_rules.reference_2014t,
            "WIE AUSSEHEN SCH A B NN REGEN REGEN neg-HABEN neg-HABEN",
            "WIE-AUSSEHEN SCH+A+B+NN REGEN neg-HABEN neg-HABEN",
        ),
        (phoenix_rules.signjoey_glosses, "__OFF__ neg-HABEN neg-HABEN A B", "neg-HABEN A+B"),
    ],
)
def test_phoenix_rules(rule, before, after):
    assert rule(before.split()) == after.split()


def test_keti_scores_morphemes():
    pair = ["집에 불이 났어요"], [["학교에 불이 났어요", "도와주세요"]]
    assert Scorer(*pair, "keti").scores()["wer"] == pytest.approx(100 / 7)
    assert Scorer(*pair).scores()["wer"] == pytest.approx(100 / 3)


def test_the_interval_of_accuracy_matches_the_binomial():
    low, high = Scorer(["a"] * 280 + ["b"] * 120, ["a"] * 400).intervals()["accuracy"]
    margin = 196 * (0.7 * 0.3 / 400) ** 0.5
    assert (low, high) == pytest.approx((70 - margin, 70 + margin), abs=0.6)


def test_each_signers_scores_are_those_of_their_sentences_alone():
    rng = np.random.default_rng(0)
    hypotheses, references = sentences(rng, 20), sentences(rng, 20)
    table = Scorer(hypotheses, references).report(["p", None] * 10)["signers"]
    alone = Scorer(hypotheses[::2], references[::2]).scores()
    assert set(table) == {"p", "unknown"}
    assert [table["p"][key] for key in ("bleu2", "chrf", "wer")] == pytest.approx(
        [alone[key] for key in ("bleu2", "chrf", "wer")]
    )


def test_the_paired_test_finds_a_small_consistent_gain_and_no_other():
    references = ["a"] * 400
    base, better, shuffled = (["a"] * 200 + ["b"] * 200, ["a"] * 212 + ["b"] * 188, ["b"] * 188 + ["a"] * 212)

    def p_value(system):
        return Scorer(system, references).compare(Scorer(base, references))["accuracy"]["p_value"]

    assert p_value(better) < 0.01
    assert p_value(shuffled) > 0.3
    assert p_value(base) == 1


@pytest.mark.parametrize("name", ["accuracy", "bleu", "bleu2", "chrf", "rouge_l", "meteor", "cider", "wer"])
def test_evaluate_modules_give_the_same_scores(name):
    import evaluate

    hypotheses, references = ["a b c d", "e f", "g"], [["a b c d", "x"], "e g", ["g"]]
    metric, expected = load_metric(name), Scorer(hypotheses, references).scores()
    assert isinstance(metric, evaluate.Metric)
    whole = metric.compute(predictions=hypotheses, references=references)
    assert whole == {key: expected[key] for key in whole}
    assert name in whole or "bleu4" in whole
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        metric.add(prediction=hypothesis, reference=reference)
    assert metric.compute() == whole
