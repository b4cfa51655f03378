import pytest

CTM, TEST_2014 = "system-outputs/phoenix2014-test.ctm", "phoenix2014/test.corpus.csv"
DEV_2014T = "phoenix2014t/PHOENIX-2014-T.dev.corpus.csv"
TEXT_SCORES = {"bleu1": 47.81, "bleu2": 34.54, "bleu3": 27.00, "bleu4": 22.10, "chrf": 44.70, "rouge_l": 48.38}


@pytest.mark.parametrize(
    ("hypotheses", "references", "protocol", "expected"),
    [
        (
            CTM,
            TEST_2014,
            "phoenix2014-merged",
            {"wer": 20.06, "substitutions": 11.29, "deletions": 6.40, "insertions": 2.38},
        ),
        (CTM, TEST_2014, "phoenix2014", {"wer": 20.19}),
        ("system-outputs/phoenix2014t-dev.text.txt", DEV_2014T, "signjoey", TEXT_SCORES),
        ("system-outputs/phoenix2014t-dev.text.txt", "signjoey/phoenix14t.annotations.dev", "signjoey", TEXT_SCORES),
        ("system-outputs/phoenix2014t-dev.gloss.txt", DEV_2014T, "signjoey", {"wer": 37.74}),
    ],
)
def test_published_systems_get_their_known_scores(cli, data, hypotheses, references, protocol, expected):
    report = cli.json("score", data / hypotheses, data / references, "--protocol", protocol)
    assert {key: round(report[key], 2) for key in expected} == expected
    assert (report["protocol"], len(report["signers"])) == (protocol, 9)
    assert all(low < report[key] < high for key, (low, high) in report["intervals"].items())


def test_the_real_stm_equals_the_annotations(cli, data):
    stm = data / "phoenix2014/phoenix2014-groundtruth-dev.stm"
    assert cli.json("score", data / "phoenix2014/dev.corpus.csv", stm)["wer"] == 0


@pytest.fixture
def score(cli, tmp_path):
    def run(hypotheses, references, *options, names=("hyp.txt", "ref.txt"), fails=False):
        for name, content in zip(names, (hypotheses, references), strict=True):
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return (cli.fails if fails else cli.json)("score", *(tmp_path / name for name in names), *options)

    return run


@pytest.mark.parametrize(
    ("hypotheses", "references", "names"),
    [
        ("a b\n\nc\n", "a b\nx y\nc", ("hyp.txt", "ref.txt")),
        ("a b\r\n\r\nc\r\n\r\n".encode("utf-16"), "a b\nx y\nc\n\n".encode("utf-8-sig"), ("hyp.dev", "ref.dev")),
        ("3\tc\n1\ta b\n2\t\n", "1\ta b\n2\tx y\n3\tc\n", ("hyp.txt", "ref.txt")),
        ("r c\np a b\nq\n", "p|a b\nq|x y\nr|c\n", ("hyp.txt", "ref.txt")),
        ("3|c\n\ndev/1|a b\n2|\n", "1|a b\n2|x y\n3|c\n", ("hyp.txt", "ref.txt")),
        (
            ";; made today\n1 1 0.5 0.1 b 0.9\n3 1 0 1 c\n1 1 0.1 0.1 a\n",
            "1 1 s 0.0 1.79769e+308 a b\n2 1 s 0 9 <o,f0> x y\n3 1 t 0 9 c",
            ("h.ctm", "r.stm"),
        ),
        (
            "p|a b\nq|\nr|c\n",
            "path;text;split\np.mp4;a b;test\nq.mp4;x y;test\nr.mp4;c;test\ns.mp4;z;train\n",
            ("hyp.txt", "m.csv"),
        ),
    ],
)
def test_every_format_gives_the_same_score(score, hypotheses, references, names):
    report = score(hypotheses, references, names=names)
    assert (report["clips"], report["wer"], report["deletions"], report["protocol"]) == (3, 40, 40, "plain")


@pytest.mark.parametrize(
    ("hypotheses", "references", "names", "message"),
    [
        ("a\nb\nc\n", "a\nb\n", ("hyp.txt", "ref.txt"), "has 3 hypotheses"),
        ("1|a\n", "1|a\n2|b\n", ("hyp.txt", "ref.txt"), "no hypothesis for these ids"),
        ("1|a\n9|b\n", "1|a\n", ("hyp.txt", "ref.txt"), "such as 9"),
        ("1|a\n1|b\n", "1|a\n", ("hyp.txt", "ref.txt"), "occurs twice"),
        ("1|a\n2|b\nc\n", "a\nb\nc\n", ("hyp.txt", "ref.txt"), "line 3"),
        ("1 1 0 1 a\n1 1 soon b\n", "1|a\n", ("hyp.ctm", "ref.txt"), "hyp.ctm, line 2"),
        ("1 1 0 1 a\n", "1|a\n2|b\n3|c\n", ("hyp.ctm", "ref.txt"), "no hypothesis"),
        ("", "a\n", ("hyp.txt", "ref.txt"), "empty"),
    ],
)
def test_files_that_do_not_match_are_errors(score, hypotheses, references, names, message):
    assert message in score(hypotheses, references, names=names, fails=True)


def test_further_references_and_a_baseline(cli, tmp_path):
    for name, line in {"ours": "a b", "theirs": "a x", "first": "c d", "second": "a b"}.items():
        (tmp_path / name).write_text(f"{line}\n" * 30)
    command = ("score", tmp_path / "ours", tmp_path / "first", tmp_path / "second", "--baseline", tmp_path / "theirs")
    report = cli.json(*command)
    assert report["accuracy"] == 100
    assert report["comparison"]["wer"] == {
        "difference": -50,
        "interval": [-50, -50],
        "p_value": pytest.approx(0.001, rel=0.01),
    }
    assert "-50.00" in cli(*command)
