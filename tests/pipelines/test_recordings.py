import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pympi import Eaf
from transformers import pipeline

from helpers import STORED, pause, recording, signing
from signscribe import Keypoints, SignscribeError
from signscribe.corpora.synthetic.language import SENTENCES
from signscribe.keypoints.segmentation import Segmenter
from signscribe.pipelines import load_pipeline
from signscribe.video import Video

CLIPS = [signing(sentence.glosses, signer=20, number=number) for number, sentence in enumerate(SENTENCES[::5][:5])]


@pytest.fixture(scope="module")
def translate(model):
    return pipeline("sign-language-translation", model=model)


@pytest.mark.parametrize("kind", ["gone", "held"])
@pytest.mark.parametrize("fps", [12, 25, 60])
def test_each_sentence_gets_its_own_timed_chunk(translate, kind, fps):
    whole, times = recording(CLIPS, kind=kind)
    result = translate(whole.at_rate(fps), return_timestamps=True)
    assert [chunk["text"] for chunk in result["chunks"]] == [alone["text"] for alone in translate(CLIPS)]
    np.testing.assert_allclose([chunk["timestamp"] for chunk in result["chunks"]], times, atol=0.45)
    assert result["score"] == min(chunk["score"] for chunk in result["chunks"])


def test_two_sentences_are_never_blended_unless_that_is_asked_for(translate):
    clips = [signing("HOUSE FIRE"), signing(SENTENCES[5].glosses)]
    whole = recording(clips, 0.9)[0]
    assert translate(whole)["text"] == " ".join(result["text"] for result in translate(clips))
    assert translate(whole, segment=False)["text"].count(".") <= 1


def test_a_clip_of_one_sentence_has_the_same_text_with_timestamps(translate):
    result = translate(CLIPS[0], return_timestamps=True)
    assert result.pop("chunks") == [result | {"timestamp": (0, pytest.approx(CLIPS[0].seconds, abs=0.1))}]
    assert result == translate(CLIPS[0])


@pytest.mark.parametrize("before", [0, 50])
def test_a_lone_sentence_among_held_hands_has_the_chunk_that_a_stream_gives(translate, before):
    frames = np.arange(-before, len(CLIPS[0]) + 40).clip(0, len(CLIPS[0]) - 1)
    whole = CLIPS[0][frames]
    [chunk], [heard] = translate(whole, return_timestamps=True)["chunks"], translate.stream()([whole])
    assert chunk == heard | {"score": pytest.approx(heard["score"], abs=1e-4)}
    assert chunk["timestamp"][1] < whole.seconds - 1


def test_signing_without_a_pause_is_cut_within_the_trained_lengths_and_loses_nothing(translate):
    long, longest = signing("HOUSE FIRE " * 12), translate.processor.inputs.longest_seconds
    result = translate(long, return_timestamps=True)
    spans = [chunk["timestamp"] for chunk in result["chunks"]]
    assert f"at most {longest:.1f} s" in result["warning"] and len(spans) > 3
    assert all(longest / 4 < end - start <= longest + 0.05 for start, end in spans[:-1])
    assert all(second[0] - first[1] < 0.1 for first, second in pairwise(spans))
    assert spans[0][0] < 0.5 and spans[-1][1] > long.seconds - 0.5


def test_the_cut_falls_on_the_calmest_moment():
    speed = np.ones(200)
    speed[62:70] = 0.05
    xy = np.random.default_rng(0).normal(0, 1, (42, 2)) + 5 * np.sin(0.3 * speed.cumsum())[:, None, None]
    [(first, _), *_] = Segmenter(25, 1, 4).push(Keypoints.create(xy, "hands"))
    assert first.forced and 62 <= first.end <= 70


def spans_of_a_hand(*moves, fps=25, size=1.0, tremor=0.0):
    """The seconds at which the spans start, for a hand of radius 1 that makes moves of (seconds, right, down)."""
    rng = np.random.default_rng(0)
    steps = [np.tile(np.divide(way, round(seconds * fps)), (round(seconds * fps), 1)) for seconds, *way in moves]
    path = np.concatenate(steps).cumsum(axis=0)
    ring = np.stack([np.cos(np.arange(21)), np.sin(np.arange(21))], axis=1)
    xy = np.full((len(path), 42, 2), np.nan)
    xy[:, 21:] = path[:, None] + size * ring + rng.normal(0, tremor, (len(path), 21, 2))
    segmenter = Segmenter(fps, 0.5, 6)
    return [span.start / fps for span, _ in segmenter.push(Keypoints.create(xy, "hands", fps)) + segmenter.close()]


SIGN, HOLD = (1, 6, -4), (1.5, 0, 0)


@pytest.mark.parametrize("fps", [12, 25, 60])
@pytest.mark.parametrize(
    ("move", "is_a_sign"),
    [
        ([(0.4, 0, 6)], False),  # the held sign is lowered
        ([(0.08, 3, 0)], False),  # the tracker jumps
        ([(0.08, 0, -4)], True),
        ([(0.4, 6, 0)], True),
        ([(0.2, 0, -3), (0.25, 0, 6)], True),
        ([(0.9, 0, 6)], True),
    ],
)
def test_which_brief_moves_between_two_holds_are_signs(move, is_a_sign, fps):
    expected = [0, 2.5] if is_a_sign else [0]
    assert spans_of_a_hand(SIGN, HOLD, *move, HOLD, fps=fps) == pytest.approx(expected, abs=0.2)


def test_a_fist_that_the_tracker_shakes_has_still_paused():
    assert spans_of_a_hand(SIGN, HOLD, SIGN, HOLD, size=0.5, tremor=0.028) == pytest.approx([0, 2.5], abs=0.2)


@pytest.mark.parametrize("seconds", [2, 200])
@pytest.mark.parametrize("kind", ["gone", "held"])
def test_somebody_who_does_not_sign_gets_no_sentence(translate, kind, seconds):
    for pose in (CLIPS[0], CLIPS[0][:20]):  # with the hands down, and up
        result = translate(pause(pose, seconds, kind), return_timestamps=True)
        assert (result["text"], result["chunks"]) == ("", []) and "Nobody is signing" in result["warning"]


@pytest.mark.parametrize("kind", ["gone", "held"])
def test_a_stream_gives_the_same_sentences_within_a_second_of_each_pause(translate, kind):
    whole, times = recording(CLIPS, kind=kind)
    stream, heard = translate.stream(), []
    for index, frame in enumerate(whole.xy, 1):
        heard += [(sentence, index / whole.fps) for sentence in stream.push(frame)]
    assert stream.close() == []
    chunks = translate(whole, return_timestamps=True)["chunks"]
    assert [sentence for sentence, _ in heard] == [c | {"score": pytest.approx(c["score"], abs=1e-4)} for c in chunks]
    assert all(time <= end + 1 for (_, time), (_, end) in zip(heard, times, strict=True))
    assert [sentence["text"] for sentence in stream(CLIPS[0].xy[:-8])] == [chunks[0]["text"]]


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(1, 90))
def test_segments_do_not_depend_on_how_the_frames_arrive(seed, size):
    rng = np.random.default_rng(seed)
    whole = recording([CLIPS[index] for index in rng.integers(5, size=3)], rng.uniform(0.05, 1.5), "held")[0]
    whole.xy[np.convolve(rng.random(len(whole)) < 0.02, np.ones(rng.integers(1, 20)), "same") > 0, -42:] = np.nan

    def segments(size):
        segmenter = Segmenter(25, 0.5, 2)
        found = [one for start in range(0, len(whole), size) for one in segmenter.push(whole[start : start + size])]
        return found + segmenter.close()

    found = segments(size)
    assert [span for span, _ in found] == [span for span, _ in segments(len(whole))]
    assert all(first.end <= second.start for (first, _), (second, _) in pairwise(found))
    for span, clip in found:
        np.testing.assert_array_equal(clip.xy, whole.xy[span.start : span.end])


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_memory_does_not_follow_a_recordings_length(translate, tmp_path, suffix):
    minute = recording(CLIPS[:1], 60 - CLIPS[0].seconds)[0]
    peaks = []
    for minutes in (7, 21):
        whole, path = Keypoints.joined([minute] * minutes), tmp_path / f"{minutes}{suffix}"
        whole.save(path) if suffix == ".npz" else np.save(path, whole.xy)
        tracemalloc.start()
        assert len(translate(path, return_timestamps=True)["chunks"]) == minutes
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_a_stream_of_pictures_finds_the_keypoints_of_the_video(translate, data, landmarker):
    video = Video(data / "videos/-d5dN54tH2E_15-1-rgb_front.mp4")
    with translate.stream(fps=24) as stream:
        frames = []
        for picture in video.frames(24):
            stream.push(picture)
            frames += [] if frames and stream.latest is frames[-1] else [stream.latest]
    expected = translate.processor.inputs.extractor(None)(video)
    np.testing.assert_allclose(Keypoints.joined(frames).xy, expected.xy, atol=1e-4)


def test_a_model_of_pixels_finds_sentences_between_stills():
    pictures = np.array(list(Video(STORED / "clip.mp4").frames(25)))
    still = np.repeat(pictures[-1:], 40, axis=0)
    translate = load_pipeline(STORED / "stochastic-flow")
    pieces = list(
        *translate.pieces([np.concatenate([pictures, still, pictures])], *translate.options(segment=True)[::2])
    )
    second = (len(pictures) + 40) / 25
    expected = [(0, len(pictures) / 25), (second, second + len(pictures) / 25)]
    np.testing.assert_allclose([(piece.start, piece.end) for piece in pieces], expected, atol=0.5)
    with pytest.raises(SignscribeError, match="needs a model of keypoints"):
        translate.stream()
    with pytest.raises(SignscribeError, match="these are glosses"):
        load_pipeline(STORED / "gloss2text")("HOUSE", return_timestamps=True)


def test_the_command_writes_subtitles_and_replaces_nothing_unasked(cli, model, translate, tmp_path):
    whole = recording(CLIPS[:2])[0]
    for name in "ab":
        whole.save(tmp_path / f"{name}.npz")
    texts = [chunk["text"] for chunk in translate(whole, return_timestamps=True)["chunks"]]
    assert cli("translate", model, tmp_path / "a.npz", "--format", "srt").splitlines()[2::4] == texts
    both = ("translate", model, tmp_path / "a.npz", tmp_path / "b.npz", "--format", "eaf")
    assert "--output" in cli.fails(*both)
    cli(*both, "--output", tmp_path / "out")
    assert [row[2] for row in Eaf(str(tmp_path / "out/b.eaf")).get_annotation_data_for_tier("Translation")] == texts
    assert "--overwrite" in cli.fails(*both, "--output", tmp_path / "out")
    assert "is an input" in cli.fails(
        "translate", model, tmp_path / "a.npz", "--output", tmp_path / "a.npz", "--overwrite"
    )
