"""The models: one folder each, with their shared parts in `layers`."""

from signscribe.models.ensemble import SignEnsembleForConditionalGeneration
from signscribe.models.keypoint_ctc import KeypointForCTC
from signscribe.models.keypoint_lm import KeypointLMForConditionalGeneration
from signscribe.models.keypoint_seq2seq import KeypointSeq2SeqForConditionalGeneration
from signscribe.models.smkd import SMKDForCTC
from signscribe.models.stochastic_transformer import StochasticTransformerForConditionalGeneration

MODELS = (
    KeypointSeq2SeqForConditionalGeneration,
    KeypointForCTC,
    KeypointLMForConditionalGeneration,
    StochasticTransformerForConditionalGeneration,
    SignEnsembleForConditionalGeneration,
    SMKDForCTC,
)
