"""The settings of the keypoint recogniser."""

from typing import Literal

from signscribe.models.keypoint_encoder import KeypointEncoderConfig


class KeypointCTCConfig(KeypointEncoderConfig):
    """The encoder's settings, and those of the language model that beam search consults. Class 0 is the blank.

    Args:
        steps_per_gloss: phases that a gloss is divided into, each a class of its own. With one, CTC can rest on a
            single telling frame. With several, it has to learn the course of the sign.
        ngram_order: of the language model that training counts from its glosses. With 0 there is none.
        ngram_counts: its n-grams of classes, each followed by its count.
        ngram_weight, gloss_bonus: its exponent, and the nats that each gloss earns against it.
    """

    model_type = "keypoint_ctc"

    architecture: Literal["transformer", "gru"] = "transformer"
    vocab_size: int = 1000
    pad_token_id: int = 0
    steps_per_gloss: int = 1
    ngram_order: int = 0
    ngram_counts: list[list[int]] | None = None
    ngram_weight: float = 1.0
    gloss_bonus: float = 0.0
