from fractions import Fraction

import numpy as np
import pytest

from helpers import frame_numbers, numbered_frames, write_frames, write_video
from signscribe import SignscribeError, limits
from signscribe.video import Video


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mov", "libx264"),
        ("a.avi", "mpeg4"),
        ("b.avi", "libx264"),
        ("a.MTS", "libx264"),
        ("a.webm", "libvpx-vp9"),
    ],
)
def test_every_container_gives_every_frame_in_order(tmp_path, name, codec):
    video = Video(
        write_video(
            tmp_path / name,
            numbered_frames(30),
            codec=codec,
            options={"qmax": "2"} if codec == "mpeg4" else {"crf": "8"},
        )
    )
    info = video.info()
    assert (info.frames, info.fps, info.width, info.height) == (30, pytest.approx(25), 64, 48)
    assert frame_numbers(video.frames(25)) == list(range(30))


@pytest.mark.parametrize("name", ["a.mp4", "a.MTS", "a.mkv"])
def test_a_stretch_late_in_a_recording(tmp_path, name):
    path = write_video(tmp_path / name, numbered_frames(60), rate=5, options={"crf": "8", "g": "25"})
    assert frame_numbers(Video(path, 8.0, 9.0).frames(5)) == [40, 41, 42, 43, 44]
    with pytest.raises(SignscribeError, match="no frames between 20"):
        Video(path, 20, 21).info()


def test_time_comes_from_timestamps_whatever_rate_is_declared(tmp_path):
    path = write_video(
        tmp_path / "a.mp4", numbered_frames(5), rate=60, times=[0, 100, 200, 700, 800], options={"crf": "8"}
    )
    assert frame_numbers(Video(path).frames(10)) == [0, 1, 2, 2, 2, 3, 3, 3, 4]
    assert Video(path).info().fps == pytest.approx(5)


def test_ntsc_rate_and_sampling_at_a_lower_one(tmp_path):
    video = Video(write_video(tmp_path / "a.mp4", numbered_frames(30), Fraction(30000, 1001), options={"crf": "8"}))
    assert video.info().fps == pytest.approx(30000 / 1001)
    assert frame_numbers(video.frames(10)) == list(range(0, 30, 3))


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_a_rotation_flag_is_obeyed(tmp_path, degrees):
    upright = np.zeros((64, 48, 3), np.uint8)
    upright[:16, :16] = 255
    stored = np.ascontiguousarray(np.rot90(upright, -degrees // 90))
    [picture] = Video(write_video(tmp_path / "a.mov", [stored], rotation=degrees)).frames(25)
    assert np.abs(picture.astype(int) - upright).mean() < 3


def test_interlaced_anamorphic_mts_comes_out_square_and_without_combing(tmp_path):
    pictures = []
    for index in range(8):
        picture = np.zeros((64, 96, 3), np.uint8)
        picture[0::2, 8 * index : 8 * index + 16] = picture[1::2, 8 * index + 4 : 8 * index + 20] = 255
        pictures.append(picture)
    options = {"crf": "4", "flags": "+ildct+ilme", "x264-params": "tff=1"}
    frames = list(
        Video(write_video(tmp_path / "a.MTS", pictures, options=options, pixel_aspect=Fraction(4, 3))).frames(25)
    )
    assert len(frames) == 8
    assert frames[4].shape == (64, 128, 3)

    def combing(picture):
        return np.abs(np.diff(picture.astype(int), axis=0)).mean()

    assert combing(frames[4]) < combing(pictures[4]) / 4


def test_a_folder_is_read_in_natural_order(tmp_path):
    folder = write_frames(tmp_path / "frames", numbered_frames(12))
    (folder / "._frame1.png").write_bytes(b"left by macOS")
    assert frame_numbers(Video(folder).frames(25)) == list(range(12))


@pytest.mark.parametrize("content", [b"not a video", b"#EXTM3U\n#EXTINF:1,\nother.mp4\n", None])
def test_an_unreadable_video_is_named(tmp_path, content):
    whole = write_video(tmp_path / "other.mp4", numbered_frames(30)).read_bytes()
    (tmp_path / "bad.mp4").write_bytes(content or whole[: len(whole) // 2])
    with pytest.raises(SignscribeError, match=r"bad\.mp4: not a readable video"):
        Video(tmp_path / "bad.mp4").info()


def test_a_video_that_was_cut_short_is_not_taken_for_a_whole_one(tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 255, (100, 48, 64, 3), np.uint8))
    whole = write_video(tmp_path / "a.mkv", noise).read_bytes()
    (tmp_path / "half.mkv").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(SignscribeError, match="partly copied"):
        Video(tmp_path / "half.mkv").info()


@pytest.mark.parametrize(("limit", "message"), [("MAX_FRAME_PIXELS", "pixels"), ("MAX_VIDEO_BYTES", "size in bytes")])
def test_limits_on_frame_and_file_size(tmp_path, monkeypatch, limit, message):
    path = write_video(tmp_path / "a.mp4", numbered_frames(3))
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(SignscribeError, match=f"{message}.*above the limit of 100"):
        Video(path).info()


def test_an_overlong_clip_is_refused_before_its_first_frame(tmp_path):
    path = write_video(tmp_path / "a.mp4", numbered_frames(3), times=[0, 400_000, 800_000])
    with pytest.raises(SignscribeError, match=r"length in seconds.*limit of 600"):
        next(Video(path).frames(25, limits.MAX_CLIP_SECONDS))
