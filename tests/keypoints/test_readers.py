import json

import numpy as np
import pandas as pd
import pytest
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions
from pose_format.utils.openpose import load_openpose_directory

from helpers import openpose_person, random_clip, signing, write_openpose, write_openpose_frame
from signscribe import Keypoints, SignscribeError, limits, read_keypoints
from signscribe.keypoints import ArrayFormat
from signscribe.keypoints.readers import openpose


def values(clip, frame=0):
    return np.column_stack([clip.xy[frame], clip.confidence[frame]])


def test_one_clip_saved_in_each_format_gives_the_same_keypoints(tmp_path):
    clip = signing().to_layout("hands")
    clip.xy[3, :21], clip.confidence[3, :21] = np.nan, 0
    holistic = clip.to_layout("holistic")
    write_openpose(tmp_path / "openpose", clip.to_layout("openpose137"))
    write_openpose(tmp_path / "old", clip.to_layout("openpose130"), suffix="")
    np.save(tmp_path / "bare.npy", clip.xy)
    np.savez(tmp_path / "flat.npz", clip.xy.reshape(len(clip), -1))
    clip.to_layout("wholebody133").save(tmp_path / "own.npz")
    sizes = {"POSE_LANDMARKS": 33, "FACE_LANDMARKS": 468, "LEFT_HAND_LANDMARKS": 21, "RIGHT_HAND_LANDMARKS": 21}
    components = [PoseHeaderComponent(name, list(map(str, range(n))), [], [], "XYC") for name, n in sizes.items()]
    body = NumPyPoseBody(25, np.nan_to_num(holistic.xy)[:, None], holistic.confidence[:, None])
    with (tmp_path / "clip.pose").open("wb") as file:
        Pose(PoseHeader(0.2, PoseHeaderDimensions(1280, 720, 0), components), body).write(file)
    points = [
        (kind, index)
        for kind, n in zip(("pose", "face", "left_hand", "right_hand"), sizes.values(), strict=True)
        for index in range(n)
    ]
    table = [
        (frame + 7, *point, *xy) for frame, row in enumerate(holistic.xy) for point, xy in zip(points, row, strict=True)
    ]
    pd.DataFrame(table, columns=["frame", "type", "landmark_index", "x", "y"]).sample(
        frac=1, random_state=0
    ).to_parquet(tmp_path / "clip.parquet")
    assert len(list(tmp_path.iterdir())) == 7
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(
            read_keypoints(path, ArrayFormat(layout="hands")).to_layout("hands").xy, clip.xy, path.name
        )


def test_openpose_gaps_and_empty_frames_are_missing(tmp_path):
    clip = random_clip("openpose137")
    for frame in (0, 1, 3):
        write_openpose_frame(tmp_path, frame, [] if frame == 1 else [openpose_person(values(clip, frame))])
    assert read_keypoints(tmp_path).seen("body").tolist() == [True, False, False, True]


@pytest.mark.parametrize("bystander_size", [0.6, 1.15])
def test_the_signer_is_followed_among_people_in_changing_order(tmp_path, bystander_size):
    clip, rng = signing(), np.random.default_rng(0)
    bystander = openpose_person(values(clip) * [bystander_size, bystander_size, 1] + [700, 0, 0])
    for frame in range(len(clip)):
        people = [bystander] if frame == 5 else [openpose_person(values(clip, frame)), bystander]
        write_openpose_frame(tmp_path, frame, [people[index] for index in rng.permutation(len(people))])
    expected = clip.xy.copy()
    expected[5] = np.nan
    np.testing.assert_array_equal(read_keypoints(tmp_path).xy, expected)


@pytest.mark.parametrize(
    "content",
    [
        "",
        "{",
        "[]",
        '{"people": [3]}',
        '{"people": [{"pose_keypoints_2d": [1, 2, 3]}]}',
        '{"people": [{"face_keypoints_2d": ["x"]}]}',
    ],
)
def test_a_broken_openpose_file_is_named(tmp_path, content):
    (tmp_path / "a_7_keypoints.json").write_text(content)
    with pytest.raises(SignscribeError, match=r"a_7_keypoints\.json"):
        read_keypoints(tmp_path)


@pytest.mark.parametrize(("second", "message"), [("b_1", "one clip"), ("a_999999999999", "above the limit")])
def test_openpose_folders_that_are_not_one_clip_are_refused(tmp_path, second, message):
    for name in ("a_0", second):
        (tmp_path / f"{name}_keypoints.json").write_text(json.dumps({"people": []}))
    with pytest.raises(SignscribeError, match=message):
        read_keypoints(tmp_path)


def test_an_oversized_openpose_file_is_refused(tmp_path):
    (tmp_path / "a_0_keypoints.json").write_bytes(b" " * (limits.MAX_OPENPOSE_FILE_BYTES + 1))
    with pytest.raises(SignscribeError, match="above the limit"):
        openpose.read_openpose(tmp_path)


def test_a_third_channel_is_confidence_only_when_declared(tmp_path):
    array = np.dstack([random_clip("hands", 2).xy, np.zeros((2, 42))])
    array[:, 1:, 2] = 0.3
    np.save(tmp_path / "a.npy", array)
    assert (read_keypoints(tmp_path / "a.npy", ArrayFormat(layout="hands")).confidence == 1).all()
    declared = read_keypoints(tmp_path / "a.npy", ArrayFormat(layout="hands", third_channel="confidence"))
    np.testing.assert_allclose(declared.confidence, array[..., 2])


def test_portrait_and_landscape_fractions_give_the_same_hand_shapes(tmp_path):
    pixels = signing().to_layout("hands").xy
    for width in (405, 1280):
        np.save(tmp_path / "a.npy", pixels / [width, 720])
        clip = read_keypoints(tmp_path / "a.npy", ArrayFormat(layout="hands", aspect=width / 720))
        np.testing.assert_allclose(clip.xy * 720, pixels, rtol=1e-5)


@pytest.mark.parametrize(
    ("array", "layout", "message"),
    [
        (np.ones((5, 543, 3)), "openpose137", r"543 points.*openpose137.*holistic"),
        (np.ones((5, 42, 2)), None, "does not say its layout. If it is hands"),
        (np.ones((0, 42, 2)), "hands", "no frames"),
        (np.ones(5), "hands", "shape"),
        (np.array([{}]), "hands", "Pickled objects are never read"),
    ],
)
def test_a_wrong_array_is_named_with_its_fault(tmp_path, array, layout, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(SignscribeError, match=rf"a\.npy: .*{message}"):
        read_keypoints(tmp_path / "a.npy", ArrayFormat(layout=layout))


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.pose", "a.parquet"])
def test_files_of_garbage_are_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"this is some text, and no keypoint file")
    with pytest.raises(SignscribeError, match=name):
        read_keypoints(tmp_path / name)


@pytest.mark.parametrize(
    ("path", "frames", "points"),
    [
        ("formats/openpose/body25-face-hands", 9, 137),
        ("formats/openpose/body25-0to3-people", 88, 137),
        ("formats/openpose/coco18", 1, 130),
        ("formats/pose/mediapipe.pose", 170, 178),
        ("formats/pose/openpose.pose", 93, 137),
        ("formats/pose/phoenix-holistic.pose", 86, 543),
        ("formats/parquet/1000035562.parquet", 23, 543),
        ("aihub/NIA_SL_WORD1506_REAL07_F", 84, 137),
        ("aihub/NIA_SL_WORD1518_REAL07_F", 88, 137),
    ],
)
def test_real_files_give_a_plausible_body(data, path, frames, points):
    clip = read_keypoints(data / path)
    assert clip.xy.shape == (frames, points, 2)
    left, right, elbow = np.nanmedian(clip.to_layout(["left_shoulder", "right_shoulder", "right_elbow"]).xy, axis=0)
    assert elbow[1] > right[1]
    if "0to3" not in path:  # a footballer, seen from behind
        assert left[0] > right[0]


def test_openpose_agrees_with_pose_format(data):
    folder = data / "formats/openpose/body25-face-hands"
    theirs = load_openpose_directory(str(folder)).body
    expected = Keypoints.create(theirs.data.data[:, 0], "openpose137", confidence=theirs.confidence[:, 0])
    np.testing.assert_array_equal(read_keypoints(folder).xy, expected.xy)
