"""The settings of SMKD."""

from copy import deepcopy
from typing import Any, Literal, get_args

from signscribe.errors import SignscribeError, unknown_name
from signscribe.models.base import SignConfig

Streams = Literal["rgb", "flow", "both"]
Fusion = Literal["attention", "sum"]
Teacher = Literal["fused", "streams"]
RESNET_18 = {"model_type": "resnet", "layer_type": "basic", "depths": [2, 2, 2, 2], "hidden_sizes": [64, 128, 256, 512]}


class SMKDConfig(SignConfig):
    """The defaults are the repository's RGB model on ResNet-18.

    Args:
        vocab_size: the glosses and the blank, which is class 0.
        streams: `both` is the fused model, to which `fusion` and `freeze_flow_backbone` apply.
        backbone: the config of any image model of transformers, as a dictionary.
        hidden_size: of the temporal convolutions, and of the BiLSTM's two directions together.
        stream_loss_weight: of each stream's own CTC loss, beside that of the BiLSTM.
        distillation_weight: of each of the fused model's two distillation losses.
        teacher: the side of the distillation that is held fixed: the `fused` output, or the `streams`.
    """

    model_type = "smkd"

    vocab_size: int = 1296
    streams: Streams = "rgb"
    backbone: dict[str, Any] | None = None
    hidden_size: int = 1024
    lstm_layers: int = 2
    dropout: float = 0.3
    fusion: Fusion = "attention"
    fusion_positions: bool = False
    freeze_flow_backbone: bool = True
    stream_loss_weight: float = 1.0
    distillation_weight: float = 5.0
    distillation_temperature: float = 8.0
    teacher: Teacher = "fused"
    pad_token_id: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        for name, choices in (("streams", Streams), ("fusion", Fusion), ("teacher", Teacher)):
            if getattr(self, name) not in get_args(choices):
                raise unknown_name(name, getattr(self, name), get_args(choices))
        if self.hidden_size < 2 or self.hidden_size % 2:
            raise SignscribeError(f"hidden_size must be positive and even, not {self.hidden_size}.")
        self.backbone = self.backbone or deepcopy(RESNET_18)
        if "model_type" not in self.backbone:
            raise SignscribeError("backbone needs a model_type, such as resnet.")
        super().__post_init__(**kwargs)
