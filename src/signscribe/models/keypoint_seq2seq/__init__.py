"""The keypoint encoder-decoders of Ko et al. (2018)."""

from signscribe.models.keypoint_seq2seq.configuration_keypoint_seq2seq import KeypointSeq2SeqConfig
from signscribe.models.keypoint_seq2seq.modeling_keypoint_seq2seq import KeypointSeq2SeqForConditionalGeneration

__all__ = ["KeypointSeq2SeqConfig", "KeypointSeq2SeqForConditionalGeneration"]
