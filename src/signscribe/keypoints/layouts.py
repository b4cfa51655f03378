"""Layouts: which named point lies at which index."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from signscribe.errors import SignscribeError, unknown_name
from signscribe.keypoints import points as names

_HANDS = names.LEFT_HAND + names.RIGHT_HAND


@dataclass(frozen=True, eq=False)
class Layout:
    """An ordered list of points. The `name` of a user's own layout is its points, joined by commas."""

    name: str
    points: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.points)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        return f"{self.name if len(self.name) < 60 else self.name[:56] + '...'} ({len(self)} points)"

    def __repr__(self) -> str:
        return f"<Layout {self}>"

    @cached_property
    def index(self) -> dict[str, int]:
        return {point: position for position, point in enumerate(self.points)}

    @cached_property
    def parts(self) -> dict[str, np.ndarray]:
        """The indices of each part that the layout has."""
        labels = np.array([names.part_of(point) for point in self.points])
        return {str(part): np.flatnonzero(labels == part) for part in dict.fromkeys(labels)}

    @cached_property
    def twins(self) -> np.ndarray:
        """The permutation that swaps left and right. A point without a twin keeps its place."""
        return np.array([self.index.get(names.twin_of(point), own) for point, own in self.index.items()])

    def sources_of(self, point: str) -> list[int]:
        """The indices whose mean is `point`: its own, those that it derives from, or none."""
        if point in self.index:
            return [self.index[point]]
        ingredients = [self.sources_of(other) for other in names.DERIVED.get(point, ())]
        return [index for found in ingredients for index in found] if all(ingredients) else []


LAYOUTS = {
    name: Layout(name, points)
    for name, points in {
        "openpose137": names.BODY_25 + names.FACE + _HANDS,
        "openpose130": names.COCO_18 + names.FACE + _HANDS,
        "holistic": names.MEDIAPIPE_BODY + names.MESH + _HANDS,
        "holistic75": names.MEDIAPIPE_BODY + _HANDS,
        "hands": _HANDS,
        "wholebody133": names.COCO_17 + names.FEET + names.FACE[:68] + _HANDS,
    }.items()
}


def get_layout(layout: Layout | str | Sequence[str]) -> Layout:
    """A layout from its name, or from point names as a list or joined by commas."""
    if isinstance(layout, Layout):
        return layout
    return _parse(layout if isinstance(layout, str) else ",".join(layout) + ",")


@lru_cache(maxsize=256)
def _parse(text: str) -> Layout:
    if "," not in text:
        if text.strip().lower() not in LAYOUTS:
            error = unknown_name("layout", text, LAYOUTS)
            raise SignscribeError(f"{error} For a layout of your own, list its points: nose,left_wrist,right_wrist")
        return LAYOUTS[text.strip().lower()]
    points = tuple(re.sub(r"[\s-]+", "_", point.strip().lower()) for point in text.split(",") if point.strip())
    if not points or len(set(points)) < len(points):
        raise SignscribeError(f"The layout {text!r} must name each of its points once.")
    named = (known for known in LAYOUTS.values() if known.points == points)
    return next(named, Layout(",".join(points) + "," * (len(points) == 1), points))


def layouts_of_size(count: int) -> list[str]:
    return [name for name, layout in LAYOUTS.items() if len(layout) == count]
