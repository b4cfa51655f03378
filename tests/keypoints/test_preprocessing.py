import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import random_clip, signing
from signscribe import Keypoints
from signscribe.keypoints.augmentation import warp_time
from signscribe.keypoints.normalization import normalize
from signscribe.keypoints.sampling import fractional_indices, frame_skip_indices
from signscribe.processing.keypoint_inputs import KeypointInputs

KINDS = ["none", "feature", "2d", "object", "object_2d"]
SIGNER = {"normalization": "signer", "sampling": "fractional", "mirror": True, "trim": True}
seeds = st.integers(0, 2**32 - 1)


def features(clip, rng=None, **settings):
    inputs = KeypointInputs.parse({"layout": clip.layout.name} | settings)
    return inputs.encode(inputs.load([clip])[0], rng)["input_features"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("none", [0, 2, 4, 6, 2, 6, 4, 8]),
        ("feature", np.array([-4, -2, 0, 2, -2, 2, 0, 4]) / 6**0.5),
        ("2d", np.array([-3, -1, 1, 3, -3, 1, -1, 3]) / 5**0.5),
        ("object", np.array([-2.5, -0.5, -1.5, 0.5, -0.5, 3.5, -1.5, 2.5]) / np.sqrt([4.75, 4.75, 2.75, 2.75] * 2)),
        ("object_2d", [-1, 1, -1, 1, -1, 1, -1, 1]),
    ],
)
def test_normalisations_worked_by_hand(kind, expected):
    xy = np.array([[[0, 2], [2, 6], [4, 4], [6, 8]]], np.float32)
    np.testing.assert_allclose(normalize(xy, [np.array([0, 1]), np.array([2, 3])], kind)[0], expected, atol=1e-6)


@given(seeds, st.sampled_from(KINDS), st.integers(1, 4))
def test_missing_points_stay_out_of_the_statistics(seed, kind, frames):
    xy = random_clip("hands", frames, seed).xy
    holed = xy.copy()
    holed[:, :21] = holed[:, 30] = np.nan
    kept = np.delete(np.arange(21, 42), 9)
    result = normalize(holed, [np.arange(21), np.arange(21, 42)], kind).reshape(frames, 2, 42)
    np.testing.assert_allclose(
        result[..., kept], normalize(xy[:, kept], [np.arange(20)], kind).reshape(frames, 2, 20), atol=1e-5
    )
    assert not np.delete(result, kept, axis=2).any()


@given(seeds, st.sampled_from([*KINDS[1:], "signer"]), st.floats(0.1, 2000), st.floats(-5, 5))
def test_normalisation_removes_zoom_and_shift(seed, kind, zoom, shift):
    clip = random_clip("openpose137", 3, seed)
    moved = Keypoints.create((clip.xy + shift) * zoom, clip.layout)
    np.testing.assert_allclose(features(moved, normalization=kind), features(clip, normalization=kind), atol=5e-3)


@given(
    seeds,
    st.sampled_from([*KINDS, "signer", "parts"]),
    st.integers(1, 6),
    st.sampled_from([0, 0.5, 0.95, 1]),
    st.booleans(),
)
def test_features_are_finite_whatever_is_missing_or_coincides(seed, kind, frames, missing, all_equal):
    rng = np.random.default_rng(seed)
    xy = np.full((frames, 137, 2), 0.3) if all_equal else random_clip("openpose137", frames, seed).xy
    xy[rng.random((frames, 137)) < missing] = 0
    settings = SIGNER | {"distortion": 1, "normalization": kind} if kind not in KINDS else {"normalization": kind}
    assert np.isfinite(features(Keypoints.create(xy, "openpose137"), rng, **settings)).all()


def test_equal_points_give_zeros_and_a_hand_of_zeros_is_missing():
    assert not features(Keypoints.create(np.full((5, 137, 2), 0.3), "openpose137")).any()
    xy = random_clip("hands", 5).xy
    xy[:, :21] = 0
    assert not Keypoints.create(xy, "hands").seen("left_hand").any()


@pytest.mark.parametrize(
    ("parts", "size"), [(["body", "hands", "face"], 248), (["body", "hands"], 108), (["face"], 140)]
)
def test_the_papers_124_points_and_their_subsets(parts, size):
    assert features(signing(), parts=parts).shape == (50, size)


def test_the_body_points_are_the_papers_indices():
    for layout, indices in (("openpose137", [*range(8), 15, 16, 17, 18]), ("openpose130", [*range(8), 14, 15, 16, 17])):
        clip = random_clip(layout, 1)
        found = features(clip, parts=["body"], normalization="none")[0]
        np.testing.assert_array_equal(found, clip.xy[0, indices].T.ravel())


def test_frame_skip_worked_by_hand():
    # l = 23 and n = 5 give z = 5 and y = 1; the middle offset is 3, and the last index is clipped to l.
    assert (frame_skip_indices(23, 5) + 1).tolist() == [4, 9, 14, 19, 23]
    rng = np.random.default_rng(0)
    draws = np.array([frame_skip_indices(23, 5, rng) + 1 for _ in range(300)])
    assert [sorted(set(column)) for column in draws.T.tolist()] == [
        [*range(y + 1, min(y + 5, 23) + 1)] for y in (1, 6, 11, 16, 21)
    ]


@given(st.integers(1, 400), st.integers(1, 80), seeds, st.sampled_from([frame_skip_indices, fractional_indices]))
def test_sampling_gives_n_frames_in_order(length, count, seed, sample):
    for rng in (None, np.random.default_rng(seed)):
        indices = sample(length, count, rng)
        assert len(indices) == count
        assert indices[0] >= 0 and indices[-1] < length and (np.diff(indices) >= 0).all()


@given(st.integers(1, 400), st.integers(1, 80), seeds, st.floats(0, 3))
def test_time_warping_stays_inside_the_clip(length, count, seed, strength):
    _, indices = warp_time(np.array([9, length]), np.array([4, count]), strength, np.random.default_rng(seed))
    assert len(indices) == count and indices[0] >= 0 and indices[-1] < length and (np.diff(indices) >= 0).all()


def test_short_clips_are_covered_to_their_ends_and_drawn_at_random():
    rng = np.random.default_rng(0)
    first, second = (frame_skip_indices(90, 50, rng) for _ in range(2))
    assert first[0] <= 1 and first[-1] >= 88
    assert (first != second).any()


@pytest.mark.parametrize("signer", [0, 2])
def test_a_mirrored_clip_gives_the_same_input(signer):
    clip = signing(signer=signer)
    settings = SIGNER | {"parts": ["body", "hands"]}
    np.testing.assert_allclose(features(clip.mirrored(640), **settings), features(clip, **settings), atol=1e-3)


def test_the_papers_sampling_takes_the_same_frames_at_twice_the_rate():
    clip = random_clip("hands", 146)
    doubled = Keypoints.create(clip.xy.repeat(2, axis=0), "hands", fps=50)
    np.testing.assert_array_equal(features(doubled), features(clip))
