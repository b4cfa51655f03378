"""The settings of the keypoint encoder-decoders."""

from typing import Any, Literal, get_args

from signscribe.errors import SignscribeError, unknown_name
from signscribe.models.seq2seq import SignSeq2SeqConfig, check_heads

Architecture = Literal["vanilla", "bahdanau", "luong", "transformer"]
LuongScore = Literal["dot", "general", "concat"]


class KeypointSeq2SeqConfig(SignSeq2SeqConfig):
    """The defaults are the paper's GRU with Luong attention on 124 points.

    Args:
        architecture: a GRU without attention (`vanilla`), with `bahdanau` or `luong` attention, or a `transformer`.
        input_size: features in a frame.
        encoder_layers, decoder_layers: by default 1 for the GRUs and Vaswani's 6 for the Transformer.
        dropout: by default the paper's 0.8 for the GRUs and Vaswani's 0.1 for the Transformer.
        bidirectional: whether the GRU encoder also reads backwards.
        norm_first: whether the Transformer normalises before each sublayer, which trains with little warm-up.
        convolution_layers: blocks of convolution over time in front of the encoder. The paper has none.
    """

    model_type = "keypoint_seq2seq"

    architecture: Architecture = "luong"
    luong_score: LuongScore = "general"
    input_size: int = 248
    hidden_size: int = 256
    encoder_layers: int | None = None
    decoder_layers: int | None = None
    dropout: float | None = None
    bidirectional: bool = True
    num_attention_heads: int = 8
    intermediate_size: int = 2048
    norm_first: bool = False
    convolution_layers: int = 0
    convolution_kernel_size: int = 5

    def __post_init__(self, **kwargs: Any) -> None:
        for name, choices in (("architecture", get_args(Architecture)), ("luong_score", get_args(LuongScore))):
            if getattr(self, name) not in choices:
                raise unknown_name(name, getattr(self, name), choices)
        transformer = self.architecture == "transformer"
        self.encoder_layers = self.encoder_layers or (6 if transformer else 1)
        self.decoder_layers = self.decoder_layers or (6 if transformer else 1)
        if self.dropout is None:
            self.dropout = 0.1 if transformer else 0.8
        check_heads(self.hidden_size, self.num_attention_heads if transformer else 1)
        if self.convolution_kernel_size % 2 == 0:
            raise SignscribeError(f"convolution_kernel_size must be odd, not {self.convolution_kernel_size}.")
        super().__post_init__(**kwargs)
