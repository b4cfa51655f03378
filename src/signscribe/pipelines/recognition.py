"""`pipeline("sign-language-recognition")`."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import torch

from signscribe.models.layers import ctc
from signscribe.pipelines.base import SignPipeline, declined
from signscribe.pipelines.frames import NOTHING_MOVES, stream_features
from signscribe.processing.video_inputs import FRAMES_PER_STEP

RECOGNITION_TASK = "sign-language-recognition"


class SignRecognitionPipeline(SignPipeline):
    """Finds the glosses in a video, a folder or array of frames, or a corpus row, or in several of them.

    A result has the glosses as `text`, and as `score` the geometric mean of their confidences. With
    `return_timestamps=True`, `chunks` has each gloss's `text`, `timestamp` in seconds and `score`.
    """

    def _decoding_options(self) -> list[str]:
        return ["num_beams", "return_timestamps"]

    def _results(
        self, inputs: Iterable[Any], batch_size: int, live: bool, reading: dict[str, Any], decoding: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        """A clip's frames are a batch already, so clips go one by one."""
        for source in inputs:
            visual, moves = self.preprocess(source, **reading)
            result = (
                self.postprocess(self.forward(visual), decoding.get("num_beams")) if moves else declined(NOTHING_MOVES)
            )
            chunks = result.pop("chunks", [])
            yield result | {"chunks": chunks} if decoding.get("return_timestamps") else result

    def preprocess(self, source: Any, **reading: Any) -> tuple[dict[str, torch.Tensor], bool]:
        return stream_features(self.model, self.processor.inputs, source, **reading)

    def _forward(self, visual: dict[str, torch.Tensor]) -> torch.Tensor:
        """Log probabilities (steps, classes)."""
        steps = torch.tensor([next(iter(visual.values())).shape[1]], device=self.device)
        return self.model.classify(visual, steps)[0].float().log_softmax(dim=1)

    def postprocess(self, log_probabilities: torch.Tensor, num_beams: int | None = None) -> dict[str, Any]:
        spikes = ctc.decode(log_probabilities.numpy(), num_beams or self.model.generation_config.num_beams or 1)
        if not spikes:
            return declined("No sign was recognised.")
        step = FRAMES_PER_STEP / self.processor.inputs.frame_rate
        glosses = self.tokenizer.convert_ids_to_tokens([spike.token for spike in spikes])
        return {
            "text": " ".join(glosses),
            "score": math.exp(sum(math.log(spike.confidence) for spike in spikes) / len(spikes)),
            "chunks": [
                {"text": gloss, "timestamp": (round(s.start * step, 3), round(s.end * step, 3)), "score": s.confidence}
                for gloss, s in zip(glosses, spikes, strict=True)
            ],
        }
