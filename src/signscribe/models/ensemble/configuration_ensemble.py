"""The settings of an ensemble."""

from typing import Any

from signscribe.models.seq2seq import SignSeq2SeqConfig


class SignEnsembleConfig(SignSeq2SeqConfig):
    """`members` holds each member's config as a dictionary."""

    model_type = "sign_ensemble"

    members: list[dict[str, Any]] | None = None
