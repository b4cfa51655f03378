"""Continuous gloss recognition on the keypoint encoder."""

from signscribe.models.keypoint_ctc.configuration_keypoint_ctc import KeypointCTCConfig
from signscribe.models.keypoint_ctc.modeling_keypoint_ctc import KeypointForCTC

__all__ = ["KeypointCTCConfig", "KeypointForCTC"]
