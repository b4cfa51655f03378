"""What the pipelines share: one input or many, their options, honest scores, and saving."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch
from transformers import Pipeline

from signscribe.errors import SignscribeError, unknown_name
from signscribe.metrics.calibration import calibrated
from signscribe.pipelines.pieces import Piece, keypoint_pieces
from signscribe.pipelines.results import Answer, Request, declined, joined, ranked
from signscribe.pipelines.streaming import SignStream
from signscribe.processing.processor import is_single

DEFAULT_BATCH_SIZE = 32
INPUT_OPTIONS = ("landmarker", "layout", "fps", "aspect", "third_channel")
_BATCHES_SORTED_TOGETHER = 8
_MAX_FRAMES_IN_BATCH = 16_000


class SignPipeline(Pipeline):
    _load_processor = True
    _load_tokenizer = _load_feature_extractor = _load_image_processor = _load_video_processor = False

    def __call__(
        self, inputs: Any, batch_size: int | None = None, num_workers: int | None = None, **kwargs: Any
    ) -> Any:
        """One result for one input, a list for a list or a dataset, and an iterator for an iterator."""
        options = self.options(**kwargs)
        batch_size = self._batch_size if batch_size is None else batch_size
        if batch_size is not None and batch_size < 1:
            raise SignscribeError(f"batch_size must be at least 1, not {batch_size}.")
        if is_single(inputs):
            return next(self._results([inputs], batch_size or DEFAULT_BATCH_SIZE, 1, *options))
        if not isinstance(inputs, Iterable):
            raise SignscribeError(
                f"Give a path, an array, a corpus row or a list of them, not {type(inputs).__name__}."
            )
        if not hasattr(inputs, "__len__"):  # these may be live, so no result waits for more than its own batch
            return self._results(inputs, batch_size or DEFAULT_BATCH_SIZE, batch_size or 1, *options)
        batch_size = batch_size or DEFAULT_BATCH_SIZE
        return list(self._results(inputs, batch_size, batch_size * _BATCHES_SORTED_TOGETHER, *options))

    def stream(self, **options: Any) -> SignStream:
        """An object that takes frames as they come, and gives each sentence when the signer pauses."""
        return SignStream(self, *self.options(**options))

    def options(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any], Request]:
        """How to read the input, how to decode, and what to give back. A call's options override the pipeline's."""
        reading, decoding, asked = self._sanitize_parameters(**kwargs)
        request = Request.parse(self._postprocess_params | asked)
        return self._preprocess_params | reading, self._forward_params | decoding, request

    def read(
        self, pieces: Sequence[Piece], decoding: dict[str, Any], request: Request, batch_size: int = DEFAULT_BATCH_SIZE
    ) -> list[dict[str, Any]]:
        """A result for each piece, with `chunks`."""
        if self.model.training:  # as it is when it comes straight from a Trainer
            self.model.eval()
        inputs = self.processor.inputs
        results = [declined(piece.refusal or inputs.reason_to_decline(piece.loaded)) for piece in pieces]
        wanted = [index for index, result in enumerate(results) if not result["warning"]]
        answers = self._answers([pieces[index].loaded for index in wanted], batch_size, decoding, request.top_k)
        for index, answer in zip(wanted, answers, strict=True):
            results[index] = self._result(pieces[index], answer, request)
        return results

    def _results(
        self,
        inputs: Iterable[Any],
        batch_size: int,
        sources_at_once: int,
        reading: dict[str, Any],
        decoding: dict[str, Any],
        request: Request,
    ) -> Iterator[dict[str, Any]]:
        remaining = iter(inputs)
        while sources := list(islice(remaining, sources_at_once)):
            found: list[list[dict[str, Any]]] = [[] for _ in sources]
            pieces = ((n, piece) for n, own in enumerate(self.pieces(sources, reading, request)) for piece in own)
            while group := list(islice(pieces, batch_size * _BATCHES_SORTED_TOGETHER)):
                results = self.read([piece for _, piece in group], decoding, request, batch_size)
                for (number, _), result in zip(group, results, strict=True):
                    found[number].append(result)
            yield from (joined(results, request) for results in found)

    def pieces(self, sources: Sequence[Any], reading: dict[str, Any], request: Request) -> Iterable[Iterable[Piece]]:
        """For each source, the stretches that are read as one sentence each."""
        return keypoint_pieces(self.processor.inputs, sources, reading, request)

    @abstractmethod
    def _answers(self, loaded: list[Any], batch_size: int, decoding: dict[str, Any], top_k: int | None) -> list[Answer]:
        """What the model makes of each clip, in their order."""

    @abstractmethod
    def _decoding_options(self) -> list[str]: ...

    def _result(self, piece: Piece, answer: Answer, request: Request) -> dict[str, Any]:
        if not answer.text:
            return declined("No sign was recognised.")
        score = calibrated(answer.confidence, self.model.config.calibration) * piece.certainty
        result = {"text": answer.text, "score": score, **piece.notes}
        if request.top_k:
            result["alternatives"] = ranked(answer, score, request.top_k)
        if score < request.min_score:
            reason = f"The best guess scores {score:.2f}, which is below min_score."
            return result | declined(reason) | {"score": score}
        if caution := piece.caution or self.processor.inputs.caution(piece.loaded):
            result["warning"] = caution
        if answer.parts is None:
            return result | {"chunks": [result | {"timestamp": piece.timestamp(0, 1)}]}
        parts = [{"text": p.text, "timestamp": piece.timestamp(p.start, p.end), "score": p.score} for p in answer.parts]
        return result | {"chunks": parts}

    def _batches(self, loaded: list[Any], batch_size: int) -> Iterator[tuple[list[int], dict[str, torch.Tensor]]]:
        """Clips of similar length, as their indices and the model's input."""
        examples = self.processor.inputs.encode_all(loaded)
        lengths = [len(example[self.processor.inputs.main_input_name]) for example in examples]
        order = sorted(range(len(lengths)), key=lengths.__getitem__)
        while order:
            size = min(batch_size, max(1, _MAX_FRAMES_IN_BATCH // lengths[order[-1]]))
            order, batch = order[:-size], order[-size:]
            yield batch, self.preprocess([examples[index] for index in batch])

    def preprocess(self, examples: list[dict[str, Any]]) -> dict[str, torch.Tensor]:
        return dict(self.processor.pad(examples))

    def _sanitize_parameters(
        self, generate_kwargs: dict[str, Any] | None = None, **kwargs: Any
    ) -> tuple[dict, dict, dict]:
        kwargs.pop("local_files_only", None)
        reading = {key: value for key in INPUT_OPTIONS if (value := kwargs.pop(key, None)) is not None}
        request = {key: value for key in Request.model_fields if (value := kwargs.pop(key, None)) is not None}
        decoding = kwargs | (generate_kwargs or {})
        for key in decoding:
            if key not in self._decoding_options():
                raise unknown_name("option", key, [*self._decoding_options(), *INPUT_OPTIONS, *Request.model_fields])
        if decoding.get("num_return_sequences", 1) != 1:
            raise SignscribeError("The pipeline gives one text for each input. For alternatives, pass top_k.")
        return reading, decoding, request

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """The inherited method would leave out the processor, and write a config that demands `trust_remote_code`."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, **kwargs: Any) -> Any:
        """A new repository is private unless `private=False`."""
        return super().push_to_hub(repo_id, private=private is not False, **kwargs)
