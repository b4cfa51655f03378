"""`pipeline("sign-language-translation")`."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import GenerationConfig, Pipeline, pipeline

from signscribe.errors import SignscribeError, unknown_name
from signscribe.processing.processor import is_single

TRANSLATION_TASK = "sign-language-translation"
DEFAULT_BATCH_SIZE = 32
_INPUT_OPTIONS = ("landmarker", "layout", "fps", "aspect", "third_channel")
_BATCHES_SORTED_TOGETHER = 8
_MAX_FRAMES_IN_BATCH = 16_000


class SignTranslationPipeline(Pipeline):
    """Translates a video, a folder of frames, a keypoint file, an array or a corpus row, or several of them.

    A result has `text` and `score`, the geometric mean of its tokens' probabilities. It also has a `warning` where
    nobody signs (the text is then empty) or the text deserves less trust than usual.

    Keyword arguments are `batch_size`, the options of the processor, and those of `generate`, such as `num_beams`.
    """

    _load_processor = True
    _load_tokenizer = _load_feature_extractor = _load_image_processor = _load_video_processor = False

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """One result for one input, a list for a list or a dataset, and an iterator for an iterator."""
        reading, generating, _ = self._sanitize_parameters(**kwargs)
        reading, generating = self._preprocess_params | reading, self._forward_params | generating
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise SignscribeError(f"batch_size must be at least 1, not {batch_size}.")
        if is_single(inputs):
            return next(self._translate([inputs], 1, 1, reading, generating))
        if not isinstance(inputs, Iterable):
            raise SignscribeError(
                f"Give a path, an array, a corpus row or a list of them, not {type(inputs).__name__}."
            )
        if not hasattr(inputs, "__len__"):  # it may be live, so no result waits for more than its own batch
            return self._translate(inputs, batch_size or 1, batch_size or 1, reading, generating)
        batch_size = batch_size or DEFAULT_BATCH_SIZE
        return list(self._translate(inputs, batch_size, batch_size * _BATCHES_SORTED_TOGETHER, reading, generating))

    def _translate(
        self, inputs: Iterable[Any], batch_size: int, window: int, reading: dict[str, Any], generating: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        settings, remaining = self.processor.inputs, iter(inputs)
        while sources := list(islice(remaining, window)):
            loaded = settings.load(sources, **reading)
            warnings = [settings.reason_to_decline(item) for item in loaded]
            results = [{"text": "", "score": 0.0, "warning": warning} for warning in warnings]
            examples = {index: settings.encode(item) for index, item in enumerate(loaded) if not warnings[index]}
            lengths = {index: len(example[settings.main_input_name]) for index, example in examples.items()}
            for batch in _batches_by_length(lengths, batch_size):
                outputs = self.forward(self.preprocess([examples[index] for index in batch]), **generating)
                for index, result in zip(batch, self.postprocess(outputs), strict=True):
                    caution = settings.caution(loaded[index])
                    results[index] = result | {"warning": caution} if caution else result
            yield from results

    def _sanitize_parameters(
        self, generate_kwargs: dict[str, Any] | None = None, **kwargs: Any
    ) -> tuple[dict, dict, dict]:
        kwargs.pop("local_files_only", None)
        reading = {key: value for key in _INPUT_OPTIONS if (value := kwargs.pop(key, None)) is not None}
        generating = kwargs | (generate_kwargs or {})
        for key in generating:
            if key not in (known := [*vars(GenerationConfig()), "generation_config"]):
                raise unknown_name("option", key, [*known, *_INPUT_OPTIONS])
        if generating.get("num_return_sequences", 1) != 1:
            raise SignscribeError("The pipeline gives one text for each input. For several, call the model's generate.")
        return reading, generating, {}

    def preprocess(self, examples: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        return dict(self.processor.pad(examples))

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _forward(self, batch: dict[str, torch.Tensor], **generating: Any) -> dict[str, torch.Tensor]:
        if self.model.training:  # as it is when it comes straight from a Trainer
            self.model.eval()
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
        """The inherited method would leave out the processor, and write a config that demands `trust_remote_code`."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)


def _batches_by_length(lengths: dict[int, int], batch_size: int) -> Iterator[list[int]]:
    order = sorted(lengths, key=lengths.__getitem__)
    while order:
        size = min(batch_size, max(1, _MAX_FRAMES_IN_BATCH // lengths[order[-1]]))
        order, batch = order[:-size], order[-size:]
        yield batch


def load_pipeline(model: str | os.PathLike, **options: Any) -> SignTranslationPipeline:
    """The pipeline for a checkpoint folder or a Hub name, with a plain message where it is neither."""
    path = Path(model)
    # runs/kety is a mistyped folder if runs exists, and the Hub has no need to hear of it.
    on_hub = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(model)) and not path.parent.exists()
    if not on_hub:
        for name in ("", "config.json", "processor_config.json", "tokenizer.json", "model.safetensors"):
            if not (path / name).exists():
                problem = f"it has no {name}" if name else "no such folder"
                raise SignscribeError(f"{model}: {problem}. A model is the folder that signscribe train writes.")
    try:
        return pipeline(TRANSLATION_TASK, model=str(model), **options)
    except (OSError, ValueError, SafetensorError) as error:
        raise SignscribeError(f"{model}: the model cannot be loaded. {str(error).strip().splitlines()[0]}") from error
