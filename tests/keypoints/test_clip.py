import numpy as np
import pytest

from helpers import random_clip
from signscribe import Keypoints, SignscribeError, read_keypoints
from signscribe.keypoints import LAYOUTS, get_layout


def point(clip, name):
    return clip.xy[:, clip.layout.index[name]]


def test_layouts_have_their_sizes_and_distinct_names():
    sizes = {name: len(set(layout.points)) for name, layout in LAYOUTS.items()}
    assert sizes == {
        "openpose137": 137,
        "openpose130": 130,
        "holistic": 543,
        "holistic75": 75,
        "hands": 42,
        "wholebody133": 133,
    }


def test_conversion_goes_by_name_and_derives_what_is_lacking():
    clip = random_clip("holistic")
    converted = clip.to_layout("openpose137")
    np.testing.assert_array_equal(converted.xy[:, 4], clip.xy[:, 16])  # the right wrist in each
    np.testing.assert_array_equal(converted.xy[:, -42:], clip.xy[:, -42:])
    np.testing.assert_allclose(point(converted, "neck"), (clip.xy[:, 11] + clip.xy[:, 12]) / 2)
    np.testing.assert_array_equal(point(converted, "face_8"), point(clip, "mesh_152"))  # the chin
    assert converted.confidence[:, converted.layout.parts["face"]].all()
    assert np.isnan(point(converted, "left_small_toe")).all()


def test_a_derived_point_is_missing_when_an_ingredient_is():
    xy = random_clip("holistic75").xy
    xy[0, 11] = np.nan
    neck = Keypoints.create(xy, "holistic75").to_layout(["neck"])
    assert neck.confidence[:2, 0].tolist() == [0, 1]
    assert np.isnan(neck.xy[0]).all()


def test_layouts_with_nothing_in_common_are_both_named():
    with pytest.raises(SignscribeError, match=r"hands \(42 points\) and nose,chin"):
        random_clip("hands").to_layout("nose,chin")


@pytest.mark.parametrize("layout", [*LAYOUTS, "nose,left_wrist,right_wrist"])
def test_mirroring_swaps_sides_and_twice_gives_the_original(layout):
    clip = random_clip(layout)
    left, right = (
        name
        for name in clip.layout.points
        if name in ("left_hand_wrist", "right_hand_wrist") or (len(clip.layout) == 3 and name != "nose")
    )
    np.testing.assert_array_equal(point(clip.mirrored(), left), point(clip, right) * [-1, 1])
    np.testing.assert_array_equal(clip.mirrored().mirrored().xy, clip.xy)


@pytest.mark.parametrize("layout", ["holistic", "openpose137"])
def test_a_real_face_is_nearly_its_own_mirror_image(data, layout):
    clip = read_keypoints(data / "formats/pose/phoenix-holistic.pose").to_layout(layout)
    face, mirrored = (np.nanmean(c.xy[:, c.layout.parts["face"]], axis=0) for c in (clip, clip.mirrored()))
    design = np.column_stack([mirrored, np.ones(len(face))])  # an affine fit takes up the turn of the head
    residual = face - design @ np.linalg.lstsq(design, face)[0]
    assert np.abs(residual).max() < 0.25 * np.ptp(face[:, 0])


def test_zeros_infinities_and_zero_confidence_are_missing():
    clip = Keypoints.create([[[0, 0], [np.inf, 1], [1, 1], [0, 1]]], "a,b,c,d", confidence=[[1, 1, 0, 0.5]])
    assert clip.confidence.tolist() == [[0, 0, 0, 0.5]]
    assert np.isnan(clip.xy[0, :3]).all()


def test_a_row_and_a_file_keep_layout_and_rate(tmp_path):
    clip = random_clip(["Nose", "left wrist"], fps=30000 / 1001)
    clip.save(tmp_path / "clip.npz")
    for copy in (Keypoints.from_row(clip.to_row()), read_keypoints(tmp_path / "clip.npz")):
        assert (copy.layout.points, copy.fps) == (("nose", "left_wrist"), clip.fps)
        np.testing.assert_array_equal(copy.xy, clip.xy)


def test_cutting_and_changing_the_rate():
    clip = random_clip("hands", frames=50, fps=50)
    np.testing.assert_array_equal(clip.cut(0.2, 0.4).xy, clip.xy[10:20])
    np.testing.assert_array_equal(clip.at_rate(25).xy, clip.xy[::2])


def test_an_unknown_layout_gets_a_suggestion():
    with pytest.raises(SignscribeError, match="Did you mean 'hands'"):
        get_layout("hand")
