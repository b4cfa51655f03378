"""The processor: a model's tokenizer and every setting of its input."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import BatchFeature, ProcessorMixin

from signscribe.errors import SignscribeError, unknown_name
from signscribe.hub import Shareable, class_reference
from signscribe.keypoints import Keypoints
from signscribe.labels import IGNORED_LABEL, steps_needed
from signscribe.processing.feature_inputs import FeatureInputs
from signscribe.processing.gloss_inputs import GlossInputs
from signscribe.processing.inputs import Inputs
from signscribe.processing.keypoint_inputs import KeypointInputs
from signscribe.processing.video_inputs import VideoInputs
from signscribe.text.files import tidy
from signscribe.video import Video

FORMAT_VERSION = 1
INPUT_KINDS: dict[str, type[Inputs]] = {
    "keypoints": KeypointInputs,
    "features": FeatureInputs,
    "glosses": GlossInputs,
    "video": VideoInputs,
}


def parse_inputs(settings: Mapping[str, Any]) -> Inputs:
    kind = settings.get("kind", "keypoints")
    if kind not in INPUT_KINDS:
        raise unknown_name("kind of input", str(kind), INPUT_KINDS)
    return INPUT_KINDS[kind].parse(settings)


def is_single(source: Any) -> bool:
    """Whether this is one input, as opposed to several."""
    return isinstance(source, str | Path | Mapping | Keypoints | Video | np.ndarray | torch.Tensor)


def references_of(row: Mapping[str, Any], target: str) -> list[str]:
    """Every right answer for a corpus row."""
    answers = [row.get(target), *(row.get("references") or [] if target == "text" else [])]
    return list(dict.fromkeys(answer for answer in answers if answer))


class SignProcessor(Shareable, ProcessorMixin):
    """Turns videos, keypoints or corpus rows, and their text, into a batch. Training and inference both use it.

    Args:
        tokenizer: for the model's output.
        inputs: the settings of the model's input; see docs/training.md.
        target: the corpus column that the model writes, `text` or `gloss`.
        gloss_vocabulary: for a model with a gloss loss on its encoder, its classes after the blank.
    """

    def __init__(
        self,
        tokenizer: Any,
        inputs: Inputs | Mapping[str, Any] | None = None,
        target: str = "text",
        gloss_vocabulary: Sequence[str] = (),
        format_version: int = FORMAT_VERSION,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise SignscribeError(f"This model has format version {format_version}. Upgrade signscribe to open it.")
        if target not in ("text", "gloss"):
            raise unknown_name("target", target, ["text", "gloss"])
        self.inputs = inputs if isinstance(inputs, Inputs) else parse_inputs(inputs or {})
        self.target = target
        self.gloss_vocabulary = list(gloss_vocabulary)
        self._gloss_ids = {gloss: index for index, gloss in enumerate(gloss_vocabulary, 1)}
        self.format_version = format_version
        super().__init__(tokenizer)

    @property
    def model_input_names(self) -> list[str]:
        return [self.inputs.main_input_name, "attention_mask"]

    def __call__(
        self, inputs: Any = None, text: str | Sequence[str] | None = None, return_tensors: str = "pt", **options: Any
    ) -> BatchFeature:
        """A padded batch for one input or several, with `labels` if there is text.

        `options` are `landmarker` for video, and `layout`, `fps`, `aspect` and `third_channel` for bare arrays.
        """
        examples: list[dict[str, Any]] = []
        if inputs is not None:
            loaded = self.inputs.load([inputs] if is_single(inputs) else list(inputs), **options)
            examples = self.inputs.encode_all(loaded)
        if text is not None:
            labels = self.label_ids([text] if isinstance(text, str) else text)
            if examples and len(examples) != len(labels):
                raise SignscribeError(f"There are {len(examples)} inputs and {len(labels)} texts.")
            examples = [e | {"labels": ids} for e, ids in zip(examples or [{}] * len(labels), labels, strict=True)]
        return self.pad(examples, return_tensors)

    def label_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return self.tokenizer(text_target=list(texts))["input_ids"] if texts else []

    def batch_decode(self, sequences: Any, **kwargs: Any) -> list[str]:
        """Trainer pads predictions and labels with -100, which not every tokenizer skips."""
        rows = sequences.tolist() if hasattr(sequences, "tolist") else sequences
        texts = self.tokenizer.batch_decode([[int(token) for token in row if token >= 0] for row in rows], **kwargs)
        return [tidy(text) for text in texts]

    def labelled(
        self, loaded: Sequence[Any], labels: Sequence[Sequence[int]], rng: np.random.Generator | None
    ) -> list[dict[str, np.ndarray]]:
        """Examples to train on. Augmentation leaves a recogniser's clips long enough for their glosses."""
        steps = [steps_needed(ids) for ids in labels] if rng and self.tokenizer.eos_token is None else None
        examples = self.inputs.encode_all(loaded, rng, steps)
        return [example | {"labels": np.array(ids, np.int64)} for example, ids in zip(examples, labels, strict=True)]

    def gloss_labels(self, gloss: str | None) -> dict[str, np.ndarray]:
        """The entry that a gloss loss needs in an example. Glosses unknown to it are left out."""
        if not self.gloss_vocabulary:
            return {}
        known = [self._gloss_ids[name] for name in (gloss or "").split() if name in self._gloss_ids]
        return {"gloss_labels": np.array(known, np.int64)}

    def pad(self, examples: Sequence[Mapping[str, Any]], return_tensors: str = "pt") -> BatchFeature:
        """Stack encoded examples of unequal length, and add the `attention_mask`."""
        if not examples:
            raise SignscribeError("There is nothing to process: give at least one input.")
        batch = {}
        for key in examples[0].keys() - {"attention_mask"}:
            arrays = [np.asarray(example[key]) for example in examples]
            lengths = np.array([len(array) for array in arrays])
            dtype = np.float32 if arrays[0].dtype.kind == "f" else np.int64
            shape = (len(arrays), lengths.max(), *arrays[0].shape[1:])
            batch[key] = np.full(shape, IGNORED_LABEL if key.endswith("labels") else 0, dtype)
            for row, array in zip(batch[key], arrays, strict=True):
                row[: len(array)] = array
            if key == self.inputs.main_input_name:
                batch["attention_mask"] = (np.arange(lengths.max()) < lengths[:, None]).astype(np.int64)
                for row, example in zip(batch["attention_mask"], examples, strict=True):
                    row[: len(example[key])] = example.get("attention_mask", 1)
        if return_tensors == "pt":
            return BatchFeature({key: torch.from_numpy(value) for key, value in batch.items()})
        return BatchFeature(batch, tensor_type=return_tensors)

    def to_dict(self) -> dict[str, Any]:
        own = {"inputs": self.inputs.model_dump(mode="json"), "auto_map": {"AutoProcessor": class_reference(self)}}
        return super().to_dict() | own
