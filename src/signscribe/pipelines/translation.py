"""`pipeline("sign-language-translation")`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from transformers import GenerationConfig

from signscribe.errors import SignscribeError
from signscribe.pipelines.base import SignPipeline, declined
from signscribe.pipelines.frontend import FRONTEND_FOLDER, Frontend, holds_video
from signscribe.pipelines.names import check_model_name

TRANSLATION_TASK = "sign-language-translation"
_BATCHES_SORTED_TOGETHER = 8
_MAX_FRAMES_IN_BATCH = 16_000


class SignTranslationPipeline(SignPipeline):
    """Translates a video, a folder of frames, a keypoint file, an array or a corpus row, or several of them.

    A result has `text` and `score`, the geometric mean of its tokens' probabilities. It also has a `warning` where
    nobody signs (the text is then empty) or the text deserves less trust than usual.

    Keyword arguments are `batch_size`, the options of the processor, and those of `generate`, such as `num_beams`.
    """

    def __init__(self, *args: Any, recognizer: str | os.PathLike | None = None, **kwargs: Any) -> None:
        """`recognizer` names a recognition model, to put in front of a model of glosses."""
        super().__init__(*args, **kwargs)
        kind = self.processor.inputs.kind
        # The front end is what lets a model of features or glosses take video.
        if recognizer is None:
            self.frontend = None if kind == "keypoints" else Frontend.carried_by(self.model.name_or_path)
        else:
            check_model_name(recognizer)
            self.frontend = Frontend.from_pretrained(recognizer)
            if kind != "glosses" or self.frontend.processor is None:
                raise SignscribeError("recognizer must name a recognition model, and model one that reads glosses.")
        if self.frontend is not None:
            self.frontend.model.to(self.device)

    def _decoding_options(self) -> list[str]:
        return [*vars(GenerationConfig()), "generation_config"]

    def _results(
        self, inputs: Iterable[Any], batch_size: int, live: bool, reading: dict[str, Any], decoding: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        settings, remaining = self.processor.inputs, (self._without_video(source, reading) for source in inputs)
        while pairs := list(islice(remaining, batch_size * (1 if live else _BATCHES_SORTED_TOGETHER))):
            sources, found = zip(*pairs, strict=True)
            loaded = settings.load(sources, **reading)
            warnings = [
                f.get("warning") or settings.reason_to_decline(item) for f, item in zip(found, loaded, strict=True)
            ]
            results = [declined(warning) for warning in warnings]
            examples = {index: settings.encode(item) for index, item in enumerate(loaded) if not warnings[index]}
            lengths = {index: len(example[settings.main_input_name]) for index, example in examples.items()}
            for batch in _batches_by_length(lengths, batch_size):
                outputs = self.forward(self.preprocess([examples[index] for index in batch]), **decoding)
                for index, result in zip(batch, self.postprocess(outputs), strict=True):
                    if "gloss" in found[index]:
                        result |= {"gloss": found[index]["gloss"], "score": result["score"] * found[index]["score"]}
                    caution = settings.caution(loaded[index])
                    results[index] = result | {"warning": caution} if caution else result
            yield from results

    def _without_video(self, source: Any, reading: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The source as the model can read it, and what the front end found in it."""
        inputs = self.processor.inputs
        if inputs.kind == "keypoints" or not holds_video(source):
            return source, {}
        # A model of glosses that has a recogniser must not be shown a row's true glosses.
        if (
            isinstance(source, Mapping)
            and inputs.columns[0] in source
            and (inputs.kind == "features" or not self.frontend)
        ):
            return source, {}
        if self.frontend is None:
            cure = "Give it a recognizer" if inputs.kind == "glosses" else "Train it on a corpus from extract features"
            raise SignscribeError(f"This model reads {inputs.kind}, and has nothing that finds them in video. {cure}.")
        found = (self.frontend.glosses if inputs.kind == "glosses" else self.frontend.features)(source, **reading)
        return found, found

    def preprocess(self, examples: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        return dict(self.processor.pad(examples))

    def _forward(self, batch: dict[str, torch.Tensor], **generating: Any) -> dict[str, torch.Tensor]:
        output = self.model.generate(**batch, **generating | {"return_dict_in_generate": True, "output_logits": True})
        tokens, beams = output.sequences[:, 1:], output.get("beam_indices")
        ended = tokens == self.tokenizer.eos_token_id
        real = ended.cumsum(dim=1) - ended.int() == 0
        rows = torch.arange(len(tokens), device=tokens.device)
        chosen = []
        for step, logits in enumerate(output.logits[: tokens.shape[1]]):
            logits = logits[rows if beams is None else beams[:, step].clamp(min=0).long()]
            chosen.append(logits[rows, tokens[:, step]] - logits.logsumexp(dim=1))
        scores = (torch.stack(chosen, dim=1).where(real, 0).sum(dim=1) / real.sum(dim=1)).exp()
        return {"tokens": tokens, "scores": scores}

    def postprocess(self, outputs: dict[str, torch.Tensor]) -> list[dict[str, Any]]:
        texts = self.tokenizer.batch_decode(outputs["tokens"].tolist(), skip_special_tokens=True)
        return [{"text": text, "score": score} for text, score in zip(texts, outputs["scores"].tolist(), strict=True)]

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, **kwargs)
        if self.frontend is not None:
            self.frontend.save_pretrained(Path(save_directory, FRONTEND_FOLDER))


def _batches_by_length(lengths: dict[int, int], batch_size: int) -> Iterator[list[int]]:
    order = sorted(lengths, key=lengths.__getitem__)
    while order:
        size = min(batch_size, max(1, _MAX_FRAMES_IN_BATCH // lengths[order[-1]]))
        order, batch = order[:-size], order[-size:]
        yield batch
