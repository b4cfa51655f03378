"""Cutting an input into the stretches that a model reads as one sentence each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any

from signscribe.keypoints import Keypoints
from signscribe.keypoints.activity import longest_rest
from signscribe.keypoints.readers.blocks import BLOCK_SECONDS
from signscribe.keypoints.segmentation import STILL_SECONDS, Segmenter, Span
from signscribe.keypoints.signer import signing_frames
from signscribe.limits import MAX_CLIP_SECONDS, MAX_RECORDING_SECONDS
from signscribe.pipelines.results import Request
from signscribe.processing.inputs import describe
from signscribe.processing.keypoint_inputs import KeypointInputs

USUAL_SECONDS = (1.0, 15.0)
"""The shortest and longest sentence, for a model that does not say what it was trained on."""


@dataclass(frozen=True)
class Piece:
    """What the processor has `loaded` of the stretch from `start` to `end` seconds.

    `notes` join its result, and `certainty` scales its score, where a recogniser has already had a say.
    """

    loaded: Any
    start: float = 0.0
    end: float = 0.0
    refusal: str | None = None
    caution: str | None = None
    notes: Mapping[str, Any] = field(default_factory=dict)
    certainty: float = 1.0

    def timestamp(self, start: float, end: float) -> tuple[float, float]:
        """In seconds, from shares of its length."""
        length = self.end - self.start
        return round(self.start + start * length, 3), round(self.start + end * length, 3)


def cut_caution(longest: float) -> str:
    return f"The signing ran on without a pause, and was cut at its calmest moments, at most {longest:.1f} s apart."


class Cutter:
    """Turns frames of keypoints into pieces, as their pauses come."""

    def __init__(self, inputs: KeypointInputs, first: Keypoints, name: str) -> None:
        inputs.check_layout(first.layout, name)
        self.inputs, self.name = inputs, name
        self.longest = min(inputs.longest_seconds or USUAL_SECONDS[1], MAX_CLIP_SECONDS / 2)
        self._segmenter = Segmenter(first.fps, inputs.shortest_seconds, self.longest)

    def push(self, frames: Keypoints) -> Iterator[Piece]:
        return (self._piece(*found) for found in self._segmenter.push(frames))

    def close(self) -> Iterator[Piece]:
        return (self._piece(*found) for found in self._segmenter.close())

    def _piece(self, span: Span, clip: Keypoints) -> Piece:
        piece = _piece_of(self.inputs, clip, self.name, span.start)
        return replace(piece, caution=cut_caution(self.longest)) if span.forced else piece


def keypoint_pieces(
    inputs: KeypointInputs, sources: Sequence[Any], reading: dict[str, Any], request: Request
) -> Iterator[Iterable[Piece]]:
    limit = MAX_CLIP_SECONDS if request.segment is False else MAX_RECORDING_SECONDS
    for blocks, source in zip(inputs.open(sources, max_seconds=limit, **reading), sources, strict=True):
        yield _pieces_of(inputs, blocks, describe(source), request)


def _pieces_of(inputs: KeypointInputs, blocks: Iterator[Keypoints], name: str, request: Request) -> Iterable[Piece]:
    head = list(islice(blocks, MAX_CLIP_SECONDS // BLOCK_SECONDS + 1 if request.segment is False else 2))
    if len(head) > 1 and request.segment is not False:
        return _cut(Cutter(inputs, head[0], name), chain(head, blocks))
    clip = Keypoints.joined(head)
    whole = _piece_of(inputs, clip, name)
    too_long = inputs.is_too_long(whole.loaded.seconds)
    asked = request.segment or request.return_timestamps
    if request.segment is False or not (asked or too_long or longest_rest(clip) >= STILL_SECONDS):
        return [whole]
    pieces = list(_cut(Cutter(inputs, clip, name), head))
    # A clip of one sentence is read as the training clips were, with whatever lies around the signing,
    # unless times are asked for and that is a whole pause, which a stream leaves out too.
    paused = asked and pieces and whole.loaded.seconds - pieces[0].loaded.seconds >= STILL_SECONDS
    return pieces if too_long or paused or len(pieces) > 1 else [whole]


def _cut(cutter: Cutter, blocks: Iterable[Keypoints]) -> Iterator[Piece]:
    for block in blocks:
        yield from cutter.push(block)
    yield from cutter.close()


def _piece_of(inputs: KeypointInputs, clip: Keypoints, name: str, first_frame: int = 0) -> Piece:
    loaded = inputs.prepare([clip], name)
    start = (first_frame + (int(signing_frames(clip).argmax()) if inputs.trim else 0)) / clip.fps
    return Piece(loaded, start, start + loaded.seconds)
