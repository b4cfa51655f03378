"""Following one signer among people whose order changes from frame to frame."""

import numpy as np

_MAX_JUMP = 0.75
"""How far a person's points may move between sightings, in units of the person's size."""
_MAX_TRACKS = 64


def follow_signer(people: np.ndarray, frames: np.ndarray, length: int) -> np.ndarray:
    """Link sightings into tracks, and keep the one that is largest, longest in view and moves most.

    Args:
        people: (sightings, points, 3), x, y and confidence, in the order of their frames.
        frames: (sightings,), the frame of each.

    Returns:
        (length, points, 3), zero where the signer is not in view.
    """
    signer = np.zeros((length, *people.shape[1:]), np.float32)
    if np.any(np.diff(frames) == 0):
        visible = (people[..., 2] > 0).any(axis=1)
        people, frames = people[visible], frames[visible]
        if len(people):
            chosen = _most_prominent_track(people, frames)
            people, frames = people[chosen], frames[chosen]
    signer[frames] = people
    return signer


def _most_prominent_track(people: np.ndarray, frames: np.ndarray) -> list[int]:
    xy = np.where(people[..., 2:] > 0, people[..., :2], np.nan)
    centres = np.nanmean(xy, axis=1)
    sizes = np.linalg.norm(np.nanstd(xy, axis=1), axis=1) * 2 + 1e-6
    tracks: list[list[int]] = []
    for sightings in np.split(np.arange(len(frames)), np.flatnonzero(np.diff(frames)) + 1):
        if len(tracks) > _MAX_TRACKS:  # passers-by would otherwise make the time quadratic
            tracks = sorted(tracks, key=len, reverse=True)[: _MAX_TRACKS // 2]
        latest = [track[-1] for track in tracks]
        distance = np.linalg.norm(centres[sightings, None] - centres[latest], axis=2)
        distance += np.abs(sizes[sightings, None] - sizes[latest])
        cost = distance / np.maximum(sizes[sightings, None], sizes[latest])
        unmatched = set(sightings.tolist())
        while cost.size and cost.min() < _MAX_JUMP:
            row, column = np.unravel_index(cost.argmin(), cost.shape)
            tracks[column].append(int(sightings[row]))
            unmatched.remove(sightings[row])
            cost[row], cost[:, column] = np.inf, np.inf
        tracks += [[sighting] for sighting in sorted(unmatched)]

    def prominence(track: list[int]) -> float:
        # Movement within the body counts, and walking past does not.
        steps = np.linalg.norm(np.diff(xy[track] - centres[track, None], axis=0), axis=2)
        movement = np.minimum(np.nan_to_num(steps).max(axis=1) / sizes[track[1:]], 0.2)
        return float(sizes[track].sum() + 20 * (sizes[track[1:]] * movement).sum())

    return max(tracks, key=prominence)
