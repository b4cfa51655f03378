"""What the pipelines share: one input or many, their options, and saving."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from transformers import Pipeline

from signscribe.errors import SignscribeError, unknown_name
from signscribe.processing.processor import is_single

DEFAULT_BATCH_SIZE = 32
INPUT_OPTIONS = ("landmarker", "layout", "fps", "aspect", "third_channel")


class SignPipeline(Pipeline):
    _load_processor = True
    _load_tokenizer = _load_feature_extractor = _load_image_processor = _load_video_processor = False

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """One result for one input, a list for a list or a dataset, and an iterator for an iterator."""
        reading, decoding, _ = self._sanitize_parameters(**kwargs)
        reading, decoding = self._preprocess_params | reading, self._forward_params | decoding
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise SignscribeError(f"batch_size must be at least 1, not {batch_size}.")
        if self.model.training:  # as it is when it comes straight from a Trainer
            self.model.eval()
        if is_single(inputs):
            return next(self._results([inputs], 1, False, reading, decoding))
        if not isinstance(inputs, Iterable):
            raise SignscribeError(
                f"Give a path, an array, a corpus row or a list of them, not {type(inputs).__name__}."
            )
        if not hasattr(inputs, "__len__"):
            return self._results(inputs, batch_size or 1, True, reading, decoding)
        return list(self._results(inputs, batch_size or DEFAULT_BATCH_SIZE, False, reading, decoding))

    @abstractmethod
    def _results(
        self, inputs: Iterable[Any], batch_size: int, live: bool, reading: dict[str, Any], decoding: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        """If the inputs are `live`, no result may wait for more than its own batch."""

    @abstractmethod
    def _decoding_options(self) -> list[str]: ...

    def _sanitize_parameters(
        self, generate_kwargs: dict[str, Any] | None = None, **kwargs: Any
    ) -> tuple[dict, dict, dict]:
        kwargs.pop("local_files_only", None)
        reading = {key: value for key in INPUT_OPTIONS if (value := kwargs.pop(key, None)) is not None}
        decoding = kwargs | (generate_kwargs or {})
        for key in decoding:
            if key not in self._decoding_options():
                raise unknown_name("option", key, [*self._decoding_options(), *INPUT_OPTIONS])
        if decoding.get("num_return_sequences", 1) != 1:
            raise SignscribeError("The pipeline gives one text for each input. For several, call the model's generate.")
        return reading, decoding, {}

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """The inherited method would leave out the processor, and write a config that demands `trust_remote_code`."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)


def declined(reason: str | None) -> dict[str, Any]:
    return {"text": "", "score": 0.0, "warning": reason}
