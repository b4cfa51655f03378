"""Folders of OpenPose's JSON files, one a frame, in the old, current and AI Hub dialects."""

import os
import re
from codecs import BOM_UTF8
from pathlib import Path
from struct import Struct
from struct import error as PackingError

import numpy as np
import orjson

from signscribe.errors import SignscribeError
from signscribe.keypoints.clip import Keypoints
from signscribe.keypoints.tracking import follow_signer
from signscribe.limits import MAX_OPENPOSE_FILE_BYTES, MAX_RECORDING_FRAMES, check_limit

_FILE_NAME = re.compile(r"(.*?)(\d*)\D*")
_LAYOUT_BY_BODY_POINTS = {25: "openpose137", 18: "openpose130"}
_OTHER_PARTS = {"face": 70, "hand_left": 21, "hand_right": 21}
_PACKERS = {count: Struct(f"{3 * count}f") for count in (25, 18, 70, 21)}
_MAX_MISSING_FRAMES = 10_000


def read_openpose(folder: Path, fps: float = 25.0) -> Keypoints:
    """Follow one signer through the folder. Frames without a file, or without the signer, are missing."""
    files = _numbered_files(folder)
    first = min(files)
    length = max(files) - first + 1
    check_limit(folder, "the number of frames", length, MAX_RECORDING_FRAMES)
    check_limit(folder, "the number of frames without a file", length - len(files), _MAX_MISSING_FRAMES)
    frames, bodies, others = [], [], []
    for number, path in sorted(files.items()):
        for body, other in _read_people(path):
            frames.append(number - first)
            bodies.append(body)
            others.append(other)
    sizes = {len(body) // 12 for body in bodies if body} or {25}
    if len(sizes) > 1:
        raise SignscribeError(f"{folder}: its files mix the BODY_25 and COCO-18 body models.")
    body_points = sizes.pop()
    packed = b"".join((body or bytes(12 * body_points)) + other for body, other in zip(bodies, others, strict=True))
    people = np.frombuffer(packed, np.float32).reshape(-1, body_points + sum(_OTHER_PARTS.values()), 3)
    values = follow_signer(people, np.array(frames, int), length)
    return Keypoints.create(values[..., :2], _LAYOUT_BY_BODY_POINTS[body_points], fps, values[..., 2])


def _numbered_files(folder: Path) -> dict[int, str]:
    names = [entry.name for entry in os.scandir(folder) if entry.name.endswith(".json") and entry.name[0] != "."]
    names = [name for name in names if name.endswith("_keypoints.json")] or names
    if not names:
        raise SignscribeError(f"{folder}: the folder holds no OpenPose files.")
    files: dict[int, str] = {}
    clips, prefix = set(), f"{folder}{os.sep}"
    for name in names:
        clip, number = _FILE_NAME.fullmatch(name).groups()  # type: ignore[union-attr]
        clips.add(clip)
        files[int(number or 0)] = prefix + name
    if len(clips) > 1 or len(files) < len(names):
        raise SignscribeError(
            f"{folder}: the files are not the numbered frames of one clip ({min(names)} ... {max(names)}). "
            "Give each clip a folder of its own."
        )
    return files


def _read_people(path: str) -> list[tuple[bytes, bytes]]:
    """For each person, the body's floats and those of the face and hands. Packing is far quicker than np.array."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path for each frame would cost a tenth of the time)
        check_limit(path, "the size in bytes", os.fstat(file.fileno()).st_size, MAX_OPENPOSE_FILE_BYTES)
        data = file.readall()
    try:
        people = orjson.loads(data.removeprefix(BOM_UTF8))["people"]
        packed = []
        for person in [people] if isinstance(people, dict) else people:
            body = _part(person, "pose")
            if body and len(body) / 3 not in _LAYOUT_BY_BODY_POINTS:
                raise SignscribeError(f"{path}: the body has {len(body) / 3:g} points. BODY_25 and COCO-18 are read.")
            rest = [
                _PACKERS[count].pack(*values) if (values := _part(person, part)) else bytes(12 * count)
                for part, count in _OTHER_PARTS.items()
            ]
            packed.append((_PACKERS[len(body) // 3].pack(*body) if body else b"", b"".join(rest)))
    except (orjson.JSONDecodeError, KeyError, TypeError, AttributeError, OverflowError, PackingError) as error:
        raise SignscribeError(f"{path}: not a whole OpenPose file ({type(error).__name__}: {error}).") from None
    return packed


def _part(person: dict, name: str) -> list[float]:
    return person.get(f"{name}_keypoints_2d") or person.get(f"{name}_keypoints") or []
