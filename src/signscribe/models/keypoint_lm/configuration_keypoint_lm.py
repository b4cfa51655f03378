"""The settings of the keypoint encoder with a language model."""

from typing import Any

from signscribe.errors import SignscribeError
from signscribe.models.keypoint_encoder import KeypointEncoderConfig


class KeypointLMConfig(KeypointEncoderConfig):
    """The encoder's settings, and these.

    Args:
        seq2seq: the config of any encoder-decoder language model of transformers, as a dictionary. By default it is
            T5-small's, with random weights.
        frames_per_token: how many frames are averaged into one input of the language model, whose cost falls with it.
    """

    model_type = "keypoint_lm"

    seq2seq: dict[str, Any] | None = None
    frames_per_token: int = 4
    is_encoder_decoder: bool = True

    def __post_init__(self, **kwargs: Any) -> None:
        self.seq2seq = self.seq2seq or {"model_type": "t5", "decoder_start_token_id": 0}
        if self.frames_per_token < 1:
            raise SignscribeError(f"frames_per_token must be at least 1, not {self.frames_per_token}.")
        super().__post_init__(**kwargs)
