"""`pipeline("sign-language-recognition")`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import Any

import torch

from signscribe.labels import FRAMES_PER_STEP
from signscribe.models.layers import ctc
from signscribe.pipelines.base import SignPipeline
from signscribe.pipelines.frames import NOTHING_MOVES, stream_features
from signscribe.pipelines.pieces import Piece
from signscribe.pipelines.results import Answer, Part, Request

RECOGNITION_TASK = "sign-language-recognition"
_BEAMS_PER_ALTERNATIVE = 20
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
        table, model = log_probabilities.numpy(), self.model

        def spelt(classes: list[int]) -> list[str]:
            return self.tokenizer.convert_ids_to_tokens([token for token, _ in model.glosses(classes)])

        best = model.search(table, num_beams)[0][0]
        spikes, parts = ctc.align(table, best), []
        for gloss, (_, run) in zip(spelt(best), model.glosses(best), strict=True):
            own = spikes[run]
            confidence = geometric_mean(max(spike.confidence, 1e-30) for spike in own)
            parts.append(Part(gloss, own[0].start / len(table), own[-1].end / len(table), confidence))
        if not parts:
            return Answer("", 0.0)
        text, others = " ".join(part.text for part in parts), defaultdict[str, float](float)
        for classes, chance in model.search(table, _BEAMS_PER_ALTERNATIVE * top_k) if top_k else ():
            others[" ".join(spelt(classes))] += chance
        others.pop(text, None)
        rest = sum(others.values())
        rivals = [(other, chance / rest) for other, chance in others.items()]
        return Answer(text, geometric_mean(part.score for part in parts), rivals, parts)
