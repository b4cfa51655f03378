"""The settings of the Stochastic Transformer."""

from typing import Any, Literal, get_args

from signscribe.errors import SignscribeError, unknown_name
from signscribe.models.seq2seq import SignSeq2SeqConfig, check_heads

Fusion = Literal["attention", "sum", "flow_only"]


class StochasticTransformerConfig(SignSeq2SeqConfig):
    """The defaults are the published model on 1024 RGB features a frame.

    Args:
        flow_size: flow features in a frame. If set, the model needs `flow_features`.
        source_vocab_size: if set, the model reads glosses as `input_ids` instead of features.
        fusion: how flow joins RGB. `flow_only` reads flow alone, as the second member of an ensemble.
        inner_dropout: on attention weights and inside the feed-forward layers; by default `dropout`.
        token_dropout: the share of the decoder's input tokens that training hides, so that it leans on the source.
        variational, winner_takes_all: the two stochastic parts. With both off, this is a plain Transformer.
        competitors: units in a winner-takes-all block.
        num_samples: passes with different winners that inference averages.
        noise_seed: fixes the winners at inference. With None they are drawn afresh on each call.
        kl_weight: κ, on both KL terms.
        elbo_examples: the size of the training set, to weight the KL terms as the textbook ELBO does.
        embedding_batch_norm: the authors' BatchNorm on embeddings. Without it, they are scaled by √width.
        tie_output: use the target embedding as the vocabulary projection.
        gloss_loss_weight: of a CTC loss on the encoder, over `gloss_vocab_size` classes with the blank as 0.
        packed_bits: written by `compress`: the bits of each packed matrix.
    """

    model_type = "stochastic_transformer"

    input_size: int = 1024
    flow_size: int | None = None
    source_vocab_size: int | None = None
    fusion: Fusion = "attention"
    fusion_positions: bool = False
    hidden_size: int = 512
    num_attention_heads: int = 8
    intermediate_size: int = 2048
    encoder_layers: int = 2
    decoder_layers: int = 2
    dropout: float = 0.2
    inner_dropout: float | None = None
    token_dropout: float = 0.0
    variational: bool = True
    winner_takes_all: bool = True
    competitors: int = 4
    winner_temperature: float = 1.67
    num_samples: int = 4
    noise_seed: int | None = 0
    kl_weight: float = 1.0
    elbo_examples: int | None = None
    embedding_batch_norm: bool = True
    tie_output: bool = False
    gloss_loss_weight: float = 0.0
    gloss_vocab_size: int | None = None
    packed_bits: dict[str, int] | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        if self.fusion not in get_args(Fusion):
            raise unknown_name("fusion", self.fusion, get_args(Fusion))
        check_heads(self.hidden_size, self.num_attention_heads)
        if min(self.num_samples, self.competitors, self.winner_temperature) <= 0:
            raise SignscribeError("num_samples, competitors and winner_temperature must be above 0.")
        if self.winner_takes_all and (self.hidden_size % self.competitors or self.intermediate_size % self.competitors):
            raise SignscribeError(
                f"hidden_size and intermediate_size must be multiples of {self.competitors} competitors."
            )
        if self.gloss_loss_weight and not self.gloss_vocab_size:
            raise SignscribeError("gloss_loss_weight needs a gloss_vocab_size.")
        if self.fusion == "flow_only" and not self.flow_size:
            raise SignscribeError("fusion: flow_only needs flow features. Set flow=true.")
        super().__post_init__(**kwargs)
