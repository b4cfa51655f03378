"""What the encoder-decoder models share: teacher forcing, the loss, and the fit with `generate`."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.utils import ModelOutput

from signscribe.errors import SignscribeError
from signscribe.labels import IGNORED_LABEL, shift_right
from signscribe.models.base import SignConfig, SignModel
from signscribe.models.layers.attention import Memory
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.transformer import AttentionWeights

DEFAULT_MAX_LENGTH = 128
TOKEN_SETTINGS = ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id")


class SignSeq2SeqConfig(SignConfig):
    """The token ids are those of `SignTokenizer`."""

    vocab_size: int = 1000
    label_smoothing: float = 0.0
    is_encoder_decoder: bool = True
    pad_token_id: int = 1
    bos_token_id: int = 2
    eos_token_id: int = 3
    decoder_start_token_id: int = 2


def check_heads(width: int, heads: int) -> None:
    if heads < 1 or width < 1 or width % heads:
        raise SignscribeError(f"hidden_size ({width}) must be a positive multiple of num_attention_heads ({heads}).")


def check_features(name: str, features: Tensor | None, size: int) -> Tensor:
    if features is None or features.shape[2:] != (size,):
        given = None if features is None else tuple(features.shape)
        raise SignscribeError(f"{name} must be (batch, frames, {size}), not {given}. Use the model's processor.")
    return features


@dataclass
class EncoderOutput(ModelOutput):
    """`last_hidden_state` is (samples × batch, time, width), and `attention_mask` is (samples × batch, time)."""

    last_hidden_state: Tensor | None = None
    attention_mask: Tensor | None = None
    attentions: tuple[Tensor, ...] | None = None
    divergence: Tensor | None = None

    def lengths(self) -> Tensor:
        assert self.last_hidden_state is not None
        return Packing(self.last_hidden_state, self.attention_mask).lengths


@dataclass
class SignSeq2SeqOutput(Seq2SeqLMOutput):
    """`loss_terms` holds the named parts of the loss, for logging, where it has several."""

    loss_terms: dict[str, Tensor] | None = None


class SignSeq2SeqModel(SignModel):
    """A subclass has an `encoder` that returns an `EncoderOutput`, an `embedding`, a `decoder` and an `lm_head`."""

    main_input_name = "input_features"
    vocabulary_layers: tuple[str, ...] = ("embedding", "lm_head")
    _input_embed_layer = "embedding"

    def post_init(self) -> None:
        super().post_init()
        self.generation_config.max_length = DEFAULT_MAX_LENGTH

    @property
    def samples(self) -> int:
        """How many passes over each clip are averaged."""
        return 1

    def generate(self, *args: Any, **kwargs: Any) -> Any:
        # A training batch holds the answer, which would otherwise be taken for a prompt.
        if kwargs.pop("labels", None) is not None:
            kwargs.pop("decoder_input_ids", None)
        kwargs.pop("gloss_labels", None)
        return super().generate(*args, **kwargs)

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        return shift_right(labels, self.config.decoder_start_token_id, self.config.pad_token_id)

    def _decode(
        self,
        encoded: EncoderOutput,
        labels: Tensor | None,
        decoder_input_ids: Tensor | None,
        cache: DecoderCache | None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        num_items_in_batch: Tensor | int | None = None,
        gloss_labels: Tensor | None = None,
        shares: Tensor | None = None,
        **unused: Any,
    ) -> SignSeq2SeqOutput:
        """With `shares` (rows,), each clip has several rows of labels, which count by those shares."""
        if decoder_input_ids is None:
            if labels is None:
                raise SignscribeError("The model needs labels or decoder_input_ids. To translate, call generate.")
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        if cache is None and use_cache:
            cache = DecoderCache()
        mask = self._decoder_mask(decoder_input_ids, labels) if cache is None else None
        answers = packing = Packing(decoder_input_ids, mask, 0 if cache is None else cache.length)
        if self.samples > 1:
            decoder_input_ids = decoder_input_ids.repeat(self.samples, 1)
            mask = None if mask is None else mask.repeat(self.samples, 1)
            packing = Packing(decoder_input_ids, mask, answers.offset, self.samples)
        weights = AttentionWeights([], []) if output_attentions else None
        embedded = self._embed(packing.pack(decoder_input_ids))
        votes = self._votes(embedded, packing, self._memory(encoded, cache), cache, weights)
        logits = votes[0] if len(votes) == 1 else torch.stack(votes).mean(dim=0)
        loss = terms = None
        if labels is not None:
            labels = answers.pack(labels)
            loss_of = partial(
                cross_entropy, target=labels, reduction="none", label_smoothing=self.config.label_smoothing
            )
            losses = torch.stack([loss_of(vote.float()) for vote in (votes if self.training else [logits])]).mean(dim=0)
            counted = 1 if shares is None else shares[answers.row_index]
            text_loss = (losses * counted).sum()
            tokens = ((labels != IGNORED_LABEL) * counted).sum() if num_items_in_batch is None else num_items_in_batch
            terms = {name: value / tokens for name, value in self._penalties(encoded, packing, gloss_labels).items()}
            loss = text_loss / tokens + sum(terms.values())
        if cache is not None:
            cache.length += packing.length
        return SignSeq2SeqOutput(
            loss=loss,
            logits=answers.unpack(logits),
            cache=cache,
            decoder_attentions=weights and tuple(map(self._mean_of_samples, weights.own)),
            cross_attentions=weights and tuple(map(self._mean_of_samples, weights.cross)),
            encoder_attentions=encoded.attentions,
            loss_terms={name: value.detach() for name, value in terms.items()} if terms and self.training else None,
        )

    def _votes(
        self,
        embedded: Tensor,
        packing: Packing,
        memory: Memory,
        cache: DecoderCache | None,
        weights: AttentionWeights | None,
    ) -> list[Tensor]:
        """Logits (tokens, vocabulary) that are averaged, and that in training have a loss each."""
        # The projection is linear, so averaging the samples before it equals averaging their logits.
        return [self._project(self._mean_of_samples(self.decoder(embedded, packing, memory, cache, weights)))]

    def _embed(self, token_ids: Tensor) -> Tensor:
        return self.embedding(token_ids)

    def _project(self, hidden: Tensor) -> Tensor:
        return self.lm_head(hidden)

    def _penalties(self, encoded: EncoderOutput, packing: Packing, gloss_labels: Tensor | None) -> dict[str, Tensor]:
        """Further terms of the loss, each summed over the batch, so that accumulated batches add up."""
        return {}

    def _decoder_mask(self, decoder_input_ids: Tensor, labels: Tensor | None) -> Tensor | None:
        if labels is None and not self.training:
            return None
        needed = decoder_input_ids != self.config.pad_token_id if labels is None else labels != IGNORED_LABEL
        return needed.flip(1).cumsum(1).flip(1) > 0

    def _memory(self, encoded: EncoderOutput, cache: DecoderCache | None) -> tuple[Tensor, Packing]:
        if cache is not None and cache.encoded is not None:
            return cache.encoded
        assert encoded.last_hidden_state is not None
        packing = Packing(encoded.last_hidden_state, encoded.attention_mask)
        memory = packing.pack(encoded.last_hidden_state), packing
        if cache is not None:
            cache.encoded = memory
        return memory

    def _mean_of_samples(self, tensor: Tensor) -> Tensor:
        return tensor if self.samples == 1 else tensor.unflatten(0, (self.samples, -1)).mean(dim=0)

    @classmethod
    def _supports_default_dynamic_cache(cls) -> bool:
        return False

    def _expand_inputs_for_generation(
        self, expand_size: int = 1, is_encoder_decoder: bool = True, input_ids: Any = None, **model_kwargs: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        """Repeat only the hypotheses for each beam: attention shares one copy of the encoder's output among them."""
        return input_ids.repeat_interleave(expand_size, dim=0), model_kwargs
