import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from signscribe.labels import steps_needed
from signscribe.processing.video_inputs import VideoInputs, frames_needed
from signscribe.video import Video, squares
from signscribe.video.flow import STEPS_PER_SIDE, optical_flow
from signscribe.video.squares import SquareReader


def drifting(count, size=64, right=2, down=-1):
    texture = gaussian_filter(np.random.default_rng(0).random((size, size)), size / 40, mode="wrap")
    texture = (255 * (texture - texture.min()) / np.ptp(texture)).astype(np.uint8)
    return np.stack([np.roll(texture, (down * i, right * i), (0, 1)) for i in range(count)])[..., None].repeat(
        3, axis=3
    )


@pytest.mark.parametrize("method", ["dis", "farneback"])
@pytest.mark.parametrize(("size", "right", "down"), [(64, 2, -1), (256, -5, 3)])
def test_flow_recovers_a_known_shift(method, size, right, down):
    flow = optical_flow(drifting(2, size, right, down), method)
    assert np.median(flow, axis=(0, 1, 2)) * size / STEPS_PER_SIDE == pytest.approx([right, down], abs=0.3)


@pytest.mark.parametrize("count", [1, 2, 32, 33, 70])
def test_chunks_give_the_flow_of_the_whole_clip_with_its_last_field_repeated(count):
    frames = drifting(count)
    read, whole = SquareReader(size=64, flow_method="dis").read(Video(frames)), optical_flow(frames)
    np.testing.assert_array_equal(read.rgb, frames)
    np.testing.assert_array_equal(read.flow, [*whole, whole[-1]] if count > 1 else np.zeros((1, 64, 64, 2)))


def test_cached_flow_is_used_only_under_its_own_settings(monkeypatch):
    video, reader = Video(drifting(40)), SquareReader(size=64, flow_method="dis")
    cached, expected = reader.flow_to_cache(video), reader.read(video).flow
    assert SquareReader(size=32, flow_method="dis").read(video, cached).flow.shape == (40, 32, 32, 2)
    monkeypatch.setattr(squares, "optical_flow", None)
    np.testing.assert_array_equal(reader.read(video, cached).flow, expected)


def test_crop_flip_and_speed_apply_to_both_streams_alike():
    inputs = VideoInputs(streams="both", resize=64, crop=56, speed_change=0.5)
    [loaded], directions = inputs.load([drifting(20, right=1, down=0)]), set()
    for seed in range(8):
        pixels, flow = inputs.encode(loaded, np.random.default_rng(seed)).values()
        assert (len(flow), *flow.shape[2:]) == (len(pixels), 56, 56)
        frames = np.rint((pixels.transpose(0, 2, 3, 1) + 1) * 127.5).astype(np.uint8)
        seen = np.median(optical_flow(frames)[..., 0], axis=(1, 2)).mean() * 56 / STEPS_PER_SIDE
        assert np.median(flow[:, 0]) * 32 * 64 / STEPS_PER_SIDE == pytest.approx(seen, abs=0.2)
        directions.add(np.sign(seen))
    assert directions == {-1, 1}


def test_augmentation_never_shortens_a_clip_below_what_ctc_needs():
    inputs, steps = VideoInputs(resize=32, crop=32, speed_change=0.9), steps_needed([5, 5, 6])
    [loaded] = inputs.load([drifting(14)])
    lengths = [
        len(inputs.encode_all([loaded], np.random.default_rng(seed), [steps])[0]["pixel_values"]) for seed in range(30)
    ]
    assert min(lengths) == frames_needed(steps) == 13
