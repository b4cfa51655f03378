"""CTC decoding, for every recogniser. Class 0 is the blank."""

import math
from dataclasses import dataclass

import numpy as np

from signscribe.models.layers.ngrams import EDGE, NgramModel

BLANK = 0
_NEVER = -1e30
_NEGLIGIBLE, _NEGLIGIBLE_WITH_LANGUAGE = 3.0, 9.0
"""A class or a prefix is dropped this many nats below the best, and ln(beams) more."""


@dataclass(frozen=True)
class Spike:
    """A decoded class, the steps from `start` up to `end` that show it, and its highest probability in them."""

    token: int
    start: int
    end: int
    confidence: float


def greedy_search(log_probabilities: np.ndarray) -> list[int]:
    path = log_probabilities.argmax(axis=1)
    return path[(path != BLANK) & (np.diff(path, prepend=BLANK) != 0)].tolist()


def beam_search(
    log_probabilities: np.ndarray, num_beams: int, language_model: NgramModel | None = None
) -> list[tuple[list[int], float]]:
    """The likeliest sequences, the best first, each with its chance on a common scale, summed over its alignments."""
    # A prefix is a node of a trie, so that neither extending nor comparing it depends on its length.
    parents, last_tokens = [0], [BLANK]
    contexts = {0: language_model.start if language_model else ()}
    children: dict[tuple[int, int], int] = {}
    beams = {0: [1.0, 0.0]}  # the probabilities of ending in a blank and in the last token, rescaled at each step
    margin = (_NEGLIGIBLE_WITH_LANGUAGE if language_model else _NEGLIGIBLE) + math.log(num_beams)
    least = math.exp(-margin)
    after_blank = False
    for chances in _likely_classes(log_probabilities, margin, num_beams + 1):
        blank = chances.pop(BLANK, 0.0)
        if not chances:  # most steps, and they change only how the prefixes end
            after_blank = True
            continue
        if after_blank:
            beams = {node: [in_blank + in_token, 0.0] for node, (in_blank, in_token) in beams.items()}
            after_blank = False
        grown = {
            node: [(in_blank + in_token) * blank, in_token * chances.get(last_tokens[node], 0.0)]
            for node, (in_blank, in_token) in beams.items()
            if blank or in_token
        }
        for node, (in_blank, in_token) in beams.items():
            for token, chance in chances.items():
                reach = chance * (in_blank if token == last_tokens[node] else in_blank + in_token)
                if reach < least:
                    continue
                child = children.setdefault((node, token), len(parents))
                if child == len(parents):
                    parents.append(node)
                    last_tokens.append(token)
                if language_model:
                    contexts[child] = (*contexts[node], token)[1:]
                    reach *= language_model.factors(contexts[node]).item(token)
                if child in grown:
                    grown[child][1] += reach
                else:
                    grown[child] = [0.0, reach]
        kept = sorted([(a + b, node, a, b) for node, (a, b) in grown.items()], reverse=True)[:num_beams]
        top = kept[0][0]
        beams = {node: [a / top, b / top] for total, node, a, b in kept if total >= least * top}

    def final_chance(node: int) -> float:
        return sum(beams[node]) * (language_model.factors(contexts[node])[EDGE] if language_model else 1.0)

    def spelt(node: int) -> list[int]:
        tokens = []
        while node:
            tokens.append(last_tokens[node])
            node = parents[node]
        return tokens[::-1]

    return [
        (spelt(node), chance) for chance, node in sorted(((final_chance(n), n) for n in beams), reverse=True) if chance
    ]


def _likely_classes(log_probabilities: np.ndarray, margin: float, count: int) -> list[dict[int, float]]:
    """For each step, at most `count` classes with their chances against its best, the likeliest first."""
    best = log_probabilities.max(axis=1)
    steps, classes = np.divmod(np.flatnonzero(log_probabilities > (best - margin)[:, None]), log_probabilities.shape[1])
    chances = np.exp(log_probabilities[steps, classes] - best[steps])
    order = np.lexsort((-chances, steps))
    order = order[np.arange(len(steps)) - np.searchsorted(steps, steps) < count]
    likely: list[dict[int, float]] = [{} for _ in best]
    for step, token, chance in zip(*(one[order].tolist() for one in (steps, classes, chances)), strict=True):
        likely[step][token] = chance
    return likely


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
