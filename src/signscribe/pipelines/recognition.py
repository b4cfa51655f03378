"""`pipeline("sign-language-recognition")`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import torch

from signscribe.labels import FRAMES_PER_STEP
from signscribe.models.layers import ctc
from signscribe.pipelines.base import SignPipeline
from signscribe.pipelines.frames import NOTHING_MOVES, stream_features
from signscribe.pipelines.pieces import Piece
from signscribe.pipelines.results import Answer, Part, Request

RECOGNITION_TASK = "sign-language-recognition"
_BEAMS_PER_ALTERNATIVE = 50
"""A wider search also keeps less likely hypotheses."""


class SignRecognitionPipeline(SignPipeline):
    """Finds the glosses in an input, or in several. It takes what the translation pipeline takes, and answers alike.

    With `return_timestamps=True`, `chunks` has each gloss's `text`, `timestamp` in seconds and uncalibrated `score`.
    """

    def _decoding_options(self) -> list[str]:
        return ["num_beams"]

    @property
    def _reads_pixels(self) -> bool:
        return self.processor.inputs.kind == "video"

    def pieces(self, sources: Sequence[Any], reading: dict[str, Any], request: Request) -> Iterable[Iterable[Piece]]:
        if not self._reads_pixels:
            return super().pieces(sources, reading, request)
        return ([self._through_backbones(source, reading)] for source in sources)

    def _through_backbones(self, source: Any, reading: dict[str, Any]) -> Piece:
        self.model.eval()
        visual, moves = stream_features(self.model, self.processor.inputs, source, **reading)
        seconds = next(iter(visual.values())).shape[1] * FRAMES_PER_STEP / self.processor.inputs.frame_rate
        return Piece(visual, 0.0, seconds, None if moves else NOTHING_MOVES)

    def _answers(self, loaded: list[Any], batch_size: int, decoding: dict[str, Any], top_k: int | None) -> list[Answer]:
        # A video's frames were a batch already, so videos go one by one.
        batches = (
            (([n], one) for n, one in enumerate(loaded)) if self._reads_pixels else self._batches(loaded, batch_size)
        )
        answers = {}
        for indices, batch in batches:
            output = self.forward(batch)
            for index, table, steps in zip(indices, output["tables"], output["lengths"].tolist(), strict=True):
                answers[index] = self.postprocess(table[:steps], decoding.get("num_beams"), top_k)
        return [answers[index] for index in range(len(loaded))]

    def _forward(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        if self._reads_pixels:
            lengths = torch.tensor([next(iter(batch.values())).shape[1]], device=self.device)
            logits = self.model.classify(batch, lengths)
        else:
            logits, lengths = self.model(**batch).to_tuple()
        return {"tables": logits.float().log_softmax(dim=2), "lengths": lengths}

    def postprocess(self, log_probabilities: torch.Tensor, num_beams: int | None, top_k: int | None) -> Answer:
        table, names = log_probabilities.numpy(), self.tokenizer.convert_ids_to_tokens
        tokens = self.model.search(table, num_beams)[0][0]
        if not (spikes := ctc.align(table, tokens)):
            return Answer("", 0.0)
        others = (
            [found for found in self.model.search(table, _BEAMS_PER_ALTERNATIVE * top_k) if found[0] != tokens]
            if top_k
            else []
        )
        rest = sum(chance for _, chance in others)
        return Answer(
            " ".join(names(tokens)),
            math.exp(sum(math.log(max(spike.confidence, 1e-30)) for spike in spikes) / len(spikes)),
            [(" ".join(names(other)), chance / rest) for other, chance in others],
            [Part(names(s.token), s.start / len(table), s.end / len(table), s.confidence) for s in spikes],
        )
