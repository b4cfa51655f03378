"""Frames of keypoints as the input embeddings of an encoder-decoder language model."""

from copy import deepcopy
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM, GenerationConfig

from signscribe.models.base import SignModel, described
from signscribe.models.keypoint_encoder import Blend, KeypointEncoder
from signscribe.models.keypoint_lm.configuration_keypoint_lm import KeypointLMConfig
from signscribe.models.seq2seq import DEFAULT_MAX_LENGTH, TOKEN_SETTINGS


class KeypointLMForConditionalGeneration(SignModel):
    config_class = KeypointLMConfig
    main_input_name = "input_features"
    accepts_loss_kwargs = False  # the language model's loss is a mean, which Trainer itself divides for accumulation

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        self.encoder = KeypointEncoder(config)
        self.language_model = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(**deepcopy(config.seq2seq)))
        width = self.language_model.get_input_embeddings().embedding_dim
        self.bridge = nn.Sequential(nn.Linear(self.encoder.output_size, width), nn.LayerNorm(width))
        self.register_buffer("embedding_scale", torch.ones(()))
        self.post_init()
        tokens = {key: getattr(self.language_model.generation_config, key) for key in TOKEN_SETTINGS}
        config.update(tokens)
        self.generation_config = GenerationConfig(max_length=DEFAULT_MAX_LENGTH, **tokens)

    @classmethod
    def from_language_model(cls, language_model: Any, **encoder_settings: Any) -> Self:
        """A new encoder in front of a copy of a loaded language model."""
        model = cls(KeypointLMConfig(seq2seq=described(language_model.config), **encoder_settings))
        model.language_model.load_state_dict(language_model.state_dict())
        with torch.no_grad():  # language models differ a thousandfold in the size of their embeddings
            embedding = language_model.get_input_embeddings()
            model.embedding_scale.copy_(embedding(torch.arange(embedding.num_embeddings)).float().std())
        return model

    def get_input_embeddings(self) -> nn.Module:
        return self.language_model.get_input_embeddings()

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        output_attentions: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """The language model's output.

        Args:
            input_features: (batch, frames, input_size).
            attention_mask: (batch, frames), 1 on real frames, with the padding last.
            labels: (batch, tokens) from the language model's tokenizer, padded with -100.
        """
        blend = Blend.draw(self, labels)
        inputs = self._embed(input_features, attention_mask, blend) | {"use_cache": False}
        if output_attentions:  # fused attention gives no weights
            self.language_model.set_attn_implementation("eager")
        output = self.language_model(
            **inputs, labels=labels, decoder_input_ids=decoder_input_ids, output_attentions=output_attentions
        )
        if blend is not None and labels is not None:
            output.loss = blend.loss(
                output.loss, lambda other: self.language_model(**inputs, labels=other).loss, labels
            )
        return output

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return self.language_model.prepare_decoder_input_ids_from_labels(labels)

    @torch.no_grad()
    def generate(
        self, input_features: Tensor | None = None, attention_mask: Tensor | None = None, **kwargs: Any
    ) -> Any:
        if kwargs.pop("labels", None) is not None:
            kwargs.pop("decoder_input_ids", None)
        self.language_model.generation_config = self.generation_config
        return self.language_model.generate(**self._embed(input_features, attention_mask), **kwargs)

    def _embed(self, features: Tensor | None, mask: Tensor | None, blend: Blend | None = None) -> dict[str, Any]:
        encoded, size = self.encoder(features, mask, blend=blend), self.config.frames_per_token
        hidden = encoded.last_hidden_state
        sums = nn.functional.pad(hidden, (0, 0, 0, -hidden.shape[1] % size)).unflatten(1, (-1, size)).sum(dim=2)
        starts = size * torch.arange(sums.shape[1], device=sums.device)
        counts = (encoded.lengths()[:, None] - starts).clamp(0, size)
        embedded = self.bridge(sums / counts.clamp(min=1)[..., None]) * self.embedding_scale
        return {"inputs_embeds": embedded, "attention_mask": (counts > 0).long()}
