"""SMKD (Hao et al. 2021) as its repository trains it, with the flow fusion of arXiv 2309.01860."""

from signscribe.models.smkd.configuration_smkd import SMKDConfig
from signscribe.models.smkd.modeling_smkd import SMKDForCTC

__all__ = ["SMKDConfig", "SMKDForCTC"]
