"""The keypoint encoder in front of a pretrained language model."""

from signscribe.models.keypoint_lm.configuration_keypoint_lm import KeypointLMConfig
from signscribe.models.keypoint_lm.modeling_keypoint_lm import KeypointLMForConditionalGeneration

__all__ = ["KeypointLMConfig", "KeypointLMForConditionalGeneration"]
