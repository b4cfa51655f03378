"""What every model shares."""

import os
from typing import Any

import torch
from torch import nn
from transformers import GenerationMixin, PreTrainedConfig, PreTrainedModel

from signscribe.hub import Shareable, class_reference


class SignConfig(PreTrainedConfig):
    """`calibration` is the slope and offset that turn the model's confidence into its `score`."""

    calibration: list[float] | None = None

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """See `Shareable`."""


class SignModel(Shareable, PreTrainedModel, GenerationMixin):
    auto_class = "AutoModelForSeq2SeqLM"
    vocabulary_layers: tuple[str, ...] = ()
    """The layers that have a row for each token of the output."""

    def save_pretrained(self, save_directory: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        self.config.auto_map = {"AutoConfig": class_reference(self.config), self.auto_class: class_reference(self)}
        return super().save_pretrained(save_directory, *args, **kwargs)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        # Weights that a checkpoint lacks stay uninitialised unless they are filled here.
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()  # type: ignore[operator]


def described(config: PreTrainedConfig) -> dict[str, Any]:
    """Another model's config, to keep inside one of ours. Where it was loaded from is no part of it."""
    left_out = ("id2label", "label2id", "_name_or_path", "auto_map", "calibration")
    return {key: value for key, value in config.to_diff_dict().items() if key not in left_out}
