"""Several translation models as one."""

from signscribe.models.ensemble.configuration_ensemble import SignEnsembleConfig
from signscribe.models.ensemble.modeling_ensemble import SignEnsembleForConditionalGeneration

__all__ = ["SignEnsembleConfig", "SignEnsembleForConditionalGeneration"]
