"""Small synthetic inputs that several tests build."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from signscribe import Corpus, Keypoints
from signscribe.corpora.synthetic import Take

STORED = Path(__file__).parent / "stored/format-1"
TINY = {"hidden_size": 16, "intermediate_size": 32, "max_steps": 4, "eval_steps": 0.5, "min_steps": 0}


def signing(glosses="HOUSE FIRE", signer=0, number=0):
    """A synthetic clip in the layout openpose137."""
    return Take(0, signer, number, glosses)()["keypoints"]


def random_clip(layout, frames=10, seed=0, fps=25):
    from signscribe.keypoints import get_layout

    xy = np.random.default_rng(seed).uniform(0.1, 0.9, (frames, len(get_layout(layout)), 2))
    return Keypoints.create(xy, layout, fps)


def openpose_person(values, suffix="_2d"):
    """From (points, 3) in the order of openpose137 or openpose130."""
    parts = zip(("pose", "face", "hand_left", "hand_right"), np.split(values, [-112, -42, -21]), strict=True)
    return {f"{name}_keypoints{suffix}": np.nan_to_num(part).ravel().tolist() for name, part in parts}


def write_openpose(folder, clip, suffix="_2d"):
    folder.mkdir(parents=True)
    for frame, values in enumerate(np.dstack([clip.xy, clip.confidence])):
        write_openpose_frame(folder, frame, [openpose_person(values, suffix)])
    return folder


def write_openpose_frame(folder, frame, people):
    (folder / f"{folder.name}_{frame:012d}_keypoints.json").write_text(json.dumps({"version": 1.3, "people": people}))


def numbered_frames(count, width=64, height=48):
    """Pictures whose brightness is four times their index."""
    return [np.full((height, width, 3), 4 * index, np.uint8) for index in range(count)]


def frame_numbers(pictures):
    return [round(float(picture.mean()) / 4) for picture in pictures]


def write_video(path, pictures, rate=25, codec="libx264", times=None, rotation=0, options=None, pixel_aspect=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format="mpegts" if path.suffix == ".MTS" else None) as container:
        stream = container.add_stream(codec, rate=rate, options=options or {})
        context = stream.codec_context
        context.height, context.width = pictures[0].shape[:2]
        context.pix_fmt = "yuv420p"
        if pixel_aspect:
            context.sample_aspect_ratio = pixel_aspect
        if times:
            context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = (times[index] if times else index), context.time_base or 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_frames(folder, pictures, name="frame{}.png"):
    folder.mkdir(parents=True)
    for index, picture in enumerate(pictures, 1):
        Image.fromarray(picture).save(folder / name.format(index))
    return folder


def rows_of(folder, split="train"):
    return Corpus(folder).split(split).to_list()


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def stored_answers(folder=STORED):
    return json.loads((folder / "answers.json").read_text())


def stored_inputs(name, folder=STORED):
    return [folder / "clip.mp4"] if name in ("smkd-flow", "stochastic-flow") else rows_of(folder / "corpus")


def pause(clip, seconds, kind, rng=None):
    """What follows `clip` when the hands leave the picture (`gone`), or stay and tremble a little (`held`)."""
    xy = np.repeat(clip.xy[-1:], round(seconds * clip.fps), axis=0)
    if kind == "gone":
        xy[:, -42:] = np.nan
    tremor = (rng or np.random.default_rng(0)).normal(0, 0.001 * np.nanstd(clip.xy), xy.shape)
    return Keypoints.create(xy + tremor, clip.layout, clip.fps)


def recording(clips, seconds=1.2, kind="gone"):
    """The clips with a pause after each, and when each of them starts and ends."""
    parts = [part for clip in clips for part in (clip, pause(clip, seconds, kind))]
    times = np.cumsum([0, *(part.seconds for part in parts)])
    return Keypoints.joined(parts), times[:-1].reshape(-1, 2)
