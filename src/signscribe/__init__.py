"""Sign language to text. Importing this package registers its Auto classes and pipeline tasks with transformers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from signscribe.errors import SignscribeError
from signscribe.workers import in_worker

if TYPE_CHECKING:
    from signscribe.corpora import Corpus, prepare
    from signscribe.keypoints import Keypoints, read_keypoints
    from signscribe.metrics import Scorer, load_metric
    from signscribe.models.ensemble import SignEnsembleConfig, SignEnsembleForConditionalGeneration
    from signscribe.models.keypoint_seq2seq import KeypointSeq2SeqConfig, KeypointSeq2SeqForConditionalGeneration
    from signscribe.models.layers.fusion import CrossModalFusion, SumFusion
    from signscribe.models.smkd import SMKDConfig, SMKDForCTC
    from signscribe.models.stochastic_transformer import (
        StochasticTransformerConfig,
        StochasticTransformerForConditionalGeneration,
    )
    from signscribe.processing import SignDataCollator, SignExamples, SignProcessor, SignTokenizer
    from signscribe.training.derived import compress, ensemble
    from signscribe.training.evaluation import evaluate
    from signscribe.training.features import extract_features
    from signscribe.training.run import train
    from signscribe.training.scoring import score
    from signscribe.training.trainer import SignTrainer

__version__ = "0.1.0"
__all__ = [
    "Corpus",
    "CrossModalFusion",
    "KeypointSeq2SeqConfig",
    "KeypointSeq2SeqForConditionalGeneration",
    "Keypoints",
    "SMKDConfig",
    "SMKDForCTC",
    "Scorer",
    "SignDataCollator",
    "SignEnsembleConfig",
    "SignEnsembleForConditionalGeneration",
    "SignExamples",
    "SignProcessor",
    "SignTokenizer",
    "SignTrainer",
    "SignscribeError",
    "StochasticTransformerConfig",
    "StochasticTransformerForConditionalGeneration",
    "SumFusion",
    "compress",
    "ensemble",
    "evaluate",
    "extract_features",
    "load_metric",
    "prepare",
    "read_keypoints",
    "score",
    "train",
]

# Searched in this order, so that the slow imports come only with the names that need them.
_HOMES = (
    "keypoints",
    "processing",
    "models.keypoint_seq2seq",
    "models.stochastic_transformer",
    "models.ensemble",
    "models.smkd",
    "models.layers.fusion",
    "corpora",
    "metrics",
    "training.scoring",
    "training.evaluation",
    "training.features",
    "training.trainer",
    "training.run",
    "training.derived",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        if hasattr(module := import_module(f"{__name__}.{home}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


if not in_worker():  # workers read files and need no torch, which takes seconds to import
    import_module("signscribe.registration").register()
