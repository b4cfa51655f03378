"""The settings of the keypoint encoder-decoders."""

from typing import Any, Literal, get_args

from signscribe.errors import unknown_name
from signscribe.models.keypoint_encoder import KeypointEncoderConfig
from signscribe.models.layers.parts import ExtraView
from signscribe.models.seq2seq import SignSeq2SeqConfig

Architecture = Literal["vanilla", "bahdanau", "luong", "transformer"]
LuongScore = Literal["dot", "general", "concat"]


class KeypointSeq2SeqConfig(SignSeq2SeqConfig, KeypointEncoderConfig):
    """The encoder's settings, and these. The defaults are the paper's GRU with Luong attention on 124 points.

    Args:
        architecture: a GRU without attention (`vanilla`), with `bahdanau` or `luong` attention, or a `transformer`.
        encoder_layers, decoder_layers: by default 1 for the GRUs and Vaswani's 6 for the Transformer.
        dropout: by default the paper's 0.8 for the GRUs and Vaswani's 0.1 for the Transformer.
        extra_views: further encoders that each see one aspect of the hands, if there are `part_sizes` with hands.
            With any list, each encoder gets a readout that votes beside the decoder.
        salience: the readouts weigh each frame by its content, and the text steers them only from the second token on.
        mirror_views: at inference, also average over the clip's mirror image.
        balance_texts: a text is no likelier for having been recorded more often. See `count_recordings`.
    """

    model_type = "keypoint_seq2seq"

    architecture: Architecture = "luong"
    luong_score: LuongScore = "general"
    encoder_layers: int | None = None
    decoder_layers: int | None = None
    dropout: float | None = None
    extra_views: list[ExtraView] | None = None
    salience: bool = False
    mirror_views: bool = False
    balance_texts: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        for name, choices in (("architecture", get_args(Architecture)), ("luong_score", get_args(LuongScore))):
            if getattr(self, name) not in choices:
                raise unknown_name(name, getattr(self, name), choices)
        transformer = self.architecture == "transformer"
        if self.encoder_layers is None:
            self.encoder_layers = 6 if transformer else 1
        self.decoder_layers = self.decoder_layers or (6 if transformer else 1)
        if self.dropout is None:
            self.dropout = 0.1 if transformer else 0.8
        super().__post_init__(**kwargs)
