"""A Transformer with Gaussian weights and competing units, on features, on two fused streams, or on glosses."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from signscribe.errors import SignscribeError
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.layers.ctc_loss import ctc_loss
from signscribe.models.layers.fusion import CrossModalFusion, SumFusion
from signscribe.models.layers.packing import Packing
from signscribe.models.layers.quantized import PackedMatrix
from signscribe.models.layers.transformer import AttentionWeights, ReLU, StackSettings, TransformerStack
from signscribe.models.layers.variational import LocalWinnerTakesAll, VariationalLinear
from signscribe.models.seq2seq import EncoderOutput, SignSeq2SeqModel, SignSeq2SeqOutput, check_features
from signscribe.models.stochastic_transformer.configuration_stochastic_transformer import StochasticTransformerConfig

# The authors' λ for each layer's KL terms, by the layer's name. It is 1 for the others.
_KL_SHARES = {"projection": 0.1, "expand": 0.01, "lm_head": 0.001}
# The authors weight the winners' KL by 100, and sum it over a batch of 32 where the text loss is a mean.
_WINNER_KL_FACTOR = 100 * 32


def _stack_settings(config: Any, attention_scale: float = 1.0) -> StackSettings:
    winners = partial(LocalWinnerTakesAll, config.competitors, config.winner_temperature)
    return StackSettings(
        config.hidden_size,
        config.num_attention_heads,
        config.intermediate_size,
        config.dropout,
        config.dropout if config.inner_dropout is None else config.inner_dropout,
        linear=VariationalLinear if config.variational else nn.Linear,
        activation=winners if config.winner_takes_all else ReLU,
        attention_scale=attention_scale if config.variational else 1.0,
        feed_forward_scale=0.2 if config.variational else 1.0,
    )


def _samples(config: Any, training: bool) -> int:
    return config.num_samples if config.winner_takes_all and not training else 1


def _weighted_divergence(packing: Packing, layer: str, config: Any) -> Tensor | float:
    """The winners' KL that `packing` has gathered since the last call."""
    total = sum(packing.divergences, 0.0) * (1.0 if config.elbo_examples else _KL_SHARES[layer])
    packing.divergences.clear()
    return total


class StochasticEncoder(nn.Module):
    def __init__(self, config: Any) -> None:
        super().__init__()
        self.config, width = config, config.hidden_size
        self.main_input_name = "input_ids" if config.source_vocab_size else "input_features"
        settings = _stack_settings(config, attention_scale=0.125)
        self.fusion: nn.Module | None = None
        if config.source_vocab_size:
            self.embedding = nn.Embedding(config.source_vocab_size, width)
        else:
            size = config.flow_size if config.fusion == "flow_only" else config.input_size
            self.projection, self.activation = settings.linear(size, width), settings.activation()
        if config.flow_size and config.fusion != "flow_only":
            self.flow_adapter = nn.Identity() if config.flow_size == size else nn.Linear(config.flow_size, size)
            attention = config.fusion == "attention"
            self.fusion = CrossModalFusion(size, positions=config.fusion_positions) if attention else SumFusion()
        self.norm = nn.BatchNorm1d(width) if config.embedding_batch_norm else nn.Identity()
        self.stack = TransformerStack(settings, config.encoder_layers)

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        flow_features: Tensor | None = None,
        input_ids: Tensor | None = None,
        output_attentions: bool | None = None,
        **_: Any,
    ) -> EncoderOutput:
        config, samples = self.config, _samples(self.config, self.training)
        source = self._source(input_features, flow_features, input_ids, attention_mask)
        single = Packing(source, attention_mask)
        mask = None if single.mask is None else single.mask.repeat(samples, 1)
        packing = (
            single
            if samples == 1
            else Packing(source[:1].expand(samples * len(source), *source.shape[1:]), mask, 0, samples)
        )
        if config.source_vocab_size:
            hidden = self.embedding(single.pack(source)).repeat(samples, 1)
            hidden = hidden if config.embedding_batch_norm else hidden * config.hidden_size**0.5
        else:
            hidden = self.activation(self.projection(single.pack(source)).repeat(samples, 1), packing)
        divergence = _weighted_divergence(packing, "projection", config)
        weights = AttentionWeights([], []) if output_attentions else None
        hidden = self.stack(self.norm(hidden), packing, weights=weights)
        divergence += _weighted_divergence(packing, "expand", config)
        attentions = tuple(w.unflatten(0, (samples, -1)).mean(dim=0) for w in weights.own) if weights else None
        return EncoderOutput(
            packing.unpack(hidden), mask, attentions, divergence if torch.is_tensor(divergence) else None
        )

    def _source(self, rgb: Any, flow: Any, glosses: Tensor | None, mask: Tensor | None) -> Tensor:
        config, dtype = self.config, next(self.stack.parameters()).dtype
        if config.source_vocab_size:
            if glosses is None:
                raise SignscribeError("This model reads glosses, and needs input_ids.")
            return glosses
        if not config.flow_size:
            if flow is not None:
                raise SignscribeError("This model was built without flow, and would ignore flow_features.")
        elif flow is None:
            raise SignscribeError("This model fuses two streams and was given no flow. Pass flow_features.")
        else:
            flow = check_features("flow_features", flow, config.flow_size).to(dtype)
        if config.fusion == "flow_only":
            return flow
        rgb = check_features("input_features", rgb, config.input_size).to(dtype)
        return rgb if self.fusion is None else self.fusion(rgb, self.flow_adapter(flow), mask)


class StochasticTransformerForConditionalGeneration(SignSeq2SeqModel):
    config_class = StochasticTransformerConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        settings, width = _stack_settings(config), config.hidden_size
        self.encoder = StochasticEncoder(config)
        self.main_input_name = self.encoder.main_input_name
        self.embedding = nn.Embedding(config.vocab_size, width)
        self.embedding_norm = nn.BatchNorm1d(width) if config.embedding_batch_norm else None
        self.decoder = TransformerStack(settings, config.decoder_layers, decoder=True)
        self.lm_head = None if config.tie_output else settings.linear(width, config.vocab_size)
        self.gloss_head = nn.Linear(width, config.gloss_vocab_size) if config.gloss_loss_weight else None
        winners = (module for module in self.modules() if isinstance(module, LocalWinnerTakesAll))
        for number, layer in enumerate(winners):
            layer.seed = None if config.noise_seed is None else 1000 * config.noise_seed + number
        for name, bits in (config.packed_bits or {}).items():
            layer = self.get_submodule(name)
            rows, columns = layer.weight.shape
            self.set_submodule(name, PackedMatrix(rows, columns, bits, isinstance(layer, nn.Embedding)))
        self.post_init()

    @property
    def samples(self) -> int:
        return _samples(self.config, self.training)

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        flow_features: Tensor | None = None,
        input_ids: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: EncoderOutput | None = None,
        cache: DecoderCache | None = None,
        **kwargs: Any,
    ) -> SignSeq2SeqOutput:
        """In training the loss includes the KL terms, which `loss_terms` also gives apart.

        Args:
            input_features, flow_features: (batch, frames, features).
            input_ids: (batch, glosses), for a model of glosses.
            attention_mask: (batch, frames or glosses), 1 where real, with the padding last.
            labels: (batch, tokens), padded with -100. So are `gloss_labels`, which a gloss loss needs.
        """
        if encoder_outputs is None:
            attentions = kwargs.get("output_attentions")
            encoder_outputs = self.encoder(input_features, attention_mask, flow_features, input_ids, attentions)
        if labels is None and "num_items_in_batch" in kwargs and self.training:  # Trainer has withheld them
            raise SignscribeError(
                "Trainer's label_smoothing_factor would drop the KL terms. Set label_smoothing in the config instead."
            )
        return self._decode(encoder_outputs, labels, decoder_input_ids, cache, **kwargs)

    def _embed(self, token_ids: Tensor) -> Tensor:
        embedded = self.embedding(token_ids)
        if self.training and self.config.token_dropout:
            embedded = embedded * (torch.rand_like(embedded[:, :1]) >= self.config.token_dropout)
        if self.embedding_norm is None:
            return embedded * self.config.hidden_size**0.5
        return self.embedding_norm(embedded).relu()

    def _project(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, self.embedding.weight) if self.lm_head is None else self.lm_head(hidden)

    def _penalties(self, encoded: Any, packing: Packing, gloss_labels: Tensor | None) -> dict[str, Tensor]:
        """The paper's loss times the number of sentences, with each layer counted once and no padding."""
        if not self.training:
            return {}
        config, terms = self.config, {}
        layers = {n: m for n, m in self.named_modules() if isinstance(m, VariationalLinear | nn.Linear | PackedMatrix)}
        size = sum(layer.weight.numel() + len(layer.weight) for name, layer in layers.items() if not _is_added(name))
        if config.kl_weight and (variational := {n: m for n, m in layers.items() if isinstance(m, VariationalLinear)}):
            shares = {} if config.elbo_examples else _KL_SHARES
            total = sum(
                shares.get(name.rpartition(".")[2], 1.0) * layer.divergence() for name, layer in variational.items()
            )
            terms["kl_weights"] = config.kl_weight * packing.rows * total / (config.elbo_examples or size)
        if config.kl_weight and config.winner_takes_all:
            total = encoded.divergence + _weighted_divergence(packing, "expand", config)
            terms["kl_winners"] = config.kl_weight * total * (1.0 if config.elbo_examples else _WINNER_KL_FACTOR / size)
        if self.gloss_head is not None:
            terms["gloss_loss"] = config.gloss_loss_weight * self._gloss_loss(encoded, gloss_labels)
        return terms

    def _gloss_loss(self, encoded: Any, gloss_labels: Tensor | None) -> Tensor:
        if gloss_labels is None or self.gloss_head is None:
            raise SignscribeError("The gloss loss needs gloss_labels. With Trainer, set remove_unused_columns=False.")
        return ctc_loss(self.gloss_head(encoded.last_hidden_state), encoded.lengths(), gloss_labels)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Embedding) and not self.config.embedding_batch_norm:
            nn.init.normal_(module.weight, std=self.config.hidden_size**-0.5)
        elif isinstance(module, nn.Embedding):
            nn.init.xavier_uniform_(module.weight)


def _is_added(name: str) -> bool:
    """Whether a layer belongs to what was added to the published model, whose size scales the KL terms."""
    return name.startswith(("encoder.fusion", "encoder.flow_adapter", "gloss_head"))
