"""CTC decoding, for every recogniser. Class 0 is the blank."""

import math
from dataclasses import dataclass

import numpy as np

BLANK = 0
_NEVER = -1e30
_NEGLIGIBLE = 12.0
"""A class this far below a step's best, in nats, starts no new hypothesis."""


@dataclass(frozen=True)
class Spike:
    """A decoded class, the steps from `start` up to `end` that show it, and its highest probability in them."""

    token: int
    start: int
    end: int
    confidence: float


def decode(log_probabilities: np.ndarray, num_beams: int = 1) -> list[Spike]:
    """From (steps, classes), by the best path or by prefix beam search."""
    tokens = greedy_search(log_probabilities) if num_beams == 1 else beam_search(log_probabilities, num_beams)
    return align(log_probabilities, tokens)


def greedy_search(log_probabilities: np.ndarray) -> list[int]:
    path = log_probabilities.argmax(axis=1)
    return path[(path != BLANK) & (np.diff(path, prepend=BLANK) != 0)].tolist()


def beam_search(log_probabilities: np.ndarray, num_beams: int) -> list[int]:
    """The likeliest sequence, summed over its alignments."""
    # A prefix is a node of a trie, so that neither extending nor comparing it depends on its length.
    parents, last_tokens = [0], [BLANK]
    children: dict[tuple[int, int], int] = {}
    beams = {0: [1.0, 0.0]}  # the probabilities of ending in a blank and in the last token, rescaled at each step
    for step in log_probabilities:
        best = step.max()
        candidates = np.flatnonzero(step > best - _NEGLIGIBLE)
        candidates = candidates[np.argsort(-step[candidates])[: num_beams + 1]]
        chances = {token: math.exp(step[token] - best) for token in candidates.tolist() if token != BLANK}
        blank = math.exp(step[BLANK] - best)
        grown = {
            node: [(in_blank + in_token) * blank, in_token * math.exp(step[last_tokens[node]] - best)]
            for node, (in_blank, in_token) in beams.items()
        }
        for node, (in_blank, in_token) in beams.items():
            for token, chance in chances.items():
                child = children.setdefault((node, token), len(parents))
                if child == len(parents):
                    parents.append(node)
                    last_tokens.append(token)
                reach = in_blank if token == last_tokens[node] else in_blank + in_token
                grown.setdefault(child, [0.0, 0.0])[1] += reach * chance
        kept = sorted(grown.items(), key=lambda entry: -entry[1][0] - entry[1][1])[:num_beams]
        top = sum(kept[0][1])
        beams = {node: [in_blank / top, in_token / top] for node, (in_blank, in_token) in kept}
    tokens, node = [], next(iter(beams))
    while node:
        tokens.append(last_tokens[node])
        node = parents[node]
    return tokens[::-1]


def align(log_probabilities: np.ndarray, tokens: list[int]) -> list[Spike]:
    """Where each token lies on the likeliest path that spells `tokens` (Viterbi)."""
    if not tokens:
        return []
    states = np.full(2 * len(tokens) + 1, BLANK)
    states[1::2] = tokens
    skip_cost = np.where(states[2:] != states[:-2], 0, _NEVER)
    options = np.full((3, len(states)), _NEVER)
    options[0, :2] = 0
    moves = np.empty((len(log_probabilities), len(states)), np.int8)
    for index, step in enumerate(log_probabilities):
        moves[index] = options.argmax(axis=0)
        scores = options.max(axis=0) + step[states]
        options[0], options[1, 1:], options[2, 2:] = scores, scores[:-1], scores[:-2] + skip_cost
    path = np.empty(len(moves), int)
    state = len(states) - 2 + int(options[0, -2:].argmax())
    for index in reversed(range(len(moves))):
        path[index] = state
        state -= int(moves[index, state])
    bounds = np.searchsorted(path, np.arange(1, len(states))).reshape(-1, 2).tolist()
    return [
        Spike(token, start, end, math.exp(log_probabilities[start:end, token].max()))
        for token, (start, end) in zip(tokens, bounds, strict=True)
    ]
