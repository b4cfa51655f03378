"""Finding the stretches of signing in a recording, frame by frame, so that a stream is cut just as a file is."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from signscribe.keypoints.activity import Activity, activity
from signscribe.keypoints.clip import Keypoints

STILL_SECONDS = 0.8
"""Hands that stay in one place for this long have paused."""
LONGER_THAN_TRAINED = 1.25
"""A slow signer's sentence may exceed the longest in training by this factor before it counts as too long."""
_ABSENT_SECONDS = 0.45
_MARGIN_SECONDS = 0.2
_FLICKER_SECONDS = 0.2
_LOWERING_SECONDS = 0.6
# In hand radii. The gap between the two keeps a tremor from starting and ending sentences.
MOVING, _STILL = 0.4, 0.25
_UP_OR_DOWN, _WOBBLE = 1.5, 0.5


@dataclass(frozen=True)
class Span:
    """The frames from `start` up to `end`. It is `forced` if one of its ends is a cut and not a pause."""

    start: int
    end: int
    forced: bool = False


class PauseFinder:
    """Follows the values of `activity`, and gives each span once its pause is certain.

    Signing that goes on for too long is cut at its calmest moment between `shortest` and `longest` seconds.
    """

    def __init__(self, fps: float, shortest: float, longest: float) -> None:
        self.fps = fps
        self.window, self._margin = self._frames(STILL_SECONDS), self._frames(_MARGIN_SECONDS)
        self._longest = max(2, self._frames(longest))
        self._shortest = min(max(self._frames(shortest), self._longest // 3), self._longest - 1)
        self._now = self._last_end = self._appeared = self._began = 0
        self._last_seen = -self.window
        self._start: int | None = None
        self._forced = False
        self._steps: list[float] = []
        self._falls: deque[float] = deque(maxlen=self.window + self._frames(_LOWERING_SECONDS) + 1)

    @property
    def first_needed(self) -> int:
        """No span that is yet to come starts before this frame."""
        return max(0, self._now - self._longest - 2 * self.window) if self._start is None else self._start

    def push(self, frames: Activity) -> list[Span]:
        spans = [self._step(*frame) for frame in zip(*(values.tolist() for values in frames), strict=True)]
        return [span for span in spans if span]

    def close(self) -> list[Span]:
        span = None if self._start is None else self._end_at_last_sight()
        return [span] if span else []

    def _step(self, raised: bool, reach: float, step: float, fall: float) -> Span | None:
        now, self._now = self._now, self._now + 1
        self._falls.append(fall)
        gone = now - self._last_seen >= self._frames(_ABSENT_SECONDS)
        if raised:
            self._appeared, self._last_seen = now if gone else self._appeared, now
        if self._start is None:
            if raised and reach > MOVING:
                just_appeared = now - self._appeared <= self.window
                self._begin(self._appeared if just_appeared else now, step)
            elif gone and not raised and self._is_held_up():  # a sign without movement
                self._begin(self._appeared, step)
                return self._end_at_last_sight()
            return None
        self._steps.append(step)
        if gone and not raised:
            return self._end_at_last_sight()
        if raised and reach < _STILL:
            moved = now - self.window - self._began
            span = self._end(self._began + max(moved + 2, self._margin))
            return span if self._began == self._appeared or self._was_a_sign(moved) else None
        # While the hands are still or away, a pause may have begun that would end the sentence in time.
        patience = self._margin if raised and step > _STILL / 4 else self.window
        return self._cut(self._start) if now - self._start > LONGER_THAN_TRAINED * self._longest + patience else None

    def _begin(self, frame: int, step: float) -> None:
        self._start = max(frame - (self._margin if frame == self._appeared else 0), self._last_end)
        self._began, self._forced, self._steps = frame, False, [step] * (self._now - self._start)

    def _was_a_sign(self, moved: int) -> bool:
        """Whether so many frames between two stills were more than a jump of the tracker, or a held sign's lowering."""
        if moved >= self._frames(_LOWERING_SECONDS):
            return True
        depths = np.cumsum(self._falls)
        if moved < self._frames(_FLICKER_SECONDS):
            return bool(depths[-1] < -_UP_OR_DOWN)
        return bool(depths[-1] < _UP_OR_DOWN or depths.min() < -_WOBBLE)

    def _is_held_up(self) -> bool:
        """Whether the hands came into view no longer ago than a sentence lasts, and are in no span yet."""
        return self._last_end <= self._appeared <= self._last_seen < self._appeared + self._longest

    def _end_at_last_sight(self) -> Span | None:
        # Hands that were at rest in view and then just leave it have signed nothing.
        least = _LOWERING_SECONDS if self._began > self._appeared else _FLICKER_SECONDS
        span = self._end(min(self._last_seen + 1 + self._margin, self._now))
        return span if self._last_seen + 1 - self._began >= self._frames(least) else None

    def _end(self, end: int) -> Span | None:
        start, self._start, self._last_end = self._start or 0, None, min(end, self._now)
        return Span(start, self._last_end, self._forced) if self._last_end > start else None

    def _cut(self, start: int) -> Span:
        calm = np.convolve(self._steps, np.ones(2 * (self._margin // 2) + 1), "same")
        length = self._shortest + int(calm[self._shortest : self._longest + 1].argmin())
        self._start, self._steps, self._forced = start + length, self._steps[length:], True
        return Span(start, start + length, forced=True)

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds * self.fps))


class Segmenter:
    """Takes a recording in pieces of any size, and keeps only the frames of the sentence that is under way."""

    def __init__(self, fps: float, shortest: float, longest: float) -> None:
        self._finder = PauseFinder(fps, shortest, longest)
        self._kept: Keypoints | None = None
        self._first_kept = 0

    def push(self, frames: Keypoints) -> list[tuple[Span, Keypoints]]:
        self._kept = kept = frames if self._kept is None else Keypoints.joined([self._kept, frames])
        window = self._finder.window
        values = activity(kept[-len(frames) - window :], window)
        found = self._with_frames(self._finder.push(Activity(*(value[-len(frames) :] for value in values))))
        first = max(self._first_kept, min(self._finder.first_needed, self._first_kept + len(kept) - window))
        self._kept, self._first_kept = kept[first - self._first_kept :], first
        return found

    def close(self) -> list[tuple[Span, Keypoints]]:
        return self._with_frames(self._finder.close())

    def _with_frames(self, spans: list[Span]) -> list[tuple[Span, Keypoints]]:
        kept, first = self._kept, self._first_kept
        # Indexing by an array copies, so that a sentence does not keep its whole block alive.
        return [(span, kept[np.arange(span.start, span.end) - first]) for span in spans if kept is not None]
