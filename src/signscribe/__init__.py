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
    from signscribe.models.keypoint_ctc import KeypointCTCConfig, KeypointForCTC
    from signscribe.models.keypoint_lm import KeypointLMConfig, KeypointLMForConditionalGeneration
    from signscribe.models.keypoint_seq2seq import KeypointSeq2SeqConfig, KeypointSeq2SeqForConditionalGeneration
    from signscribe.models.layers.fusion import CrossModalFusion, SumFusion
    from signscribe.models.smkd import SMKDConfig, SMKDForCTC
    from signscribe.models.stochastic_transformer import (
        StochasticTransformerConfig,
        StochasticTransformerForConditionalGeneration,
    )
    from signscribe.pipelines import SignStream
    from signscribe.processing import SignDataCollator, SignExamples, SignProcessor, SignTokenizer
    from signscribe.text.subtitles import format_subtitles, write_subtitles
    from signscribe.training.derived import compress, ensemble
    from signscribe.training.evaluation import evaluate
    from signscribe.training.features import extract_features
    from signscribe.training.publishing import publish
    from signscribe.training.run import train
    from signscribe.training.scoring import score
    from signscribe.training.trainer import SignTrainer
    from signscribe.training.transfer import adapt

__version__ = "0.4.0"
__all__ = [
    "Corpus",
    "CrossModalFusion",
    "KeypointCTCConfig",
    "KeypointForCTC",
    "KeypointLMConfig",
    "KeypointLMForConditionalGeneration",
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
    "SignStream",
    "SignTokenizer",
    "SignTrainer",
    "SignscribeError",
    "StochasticTransformerConfig",
    "StochasticTransformerForConditionalGeneration",
    "SumFusion",
    "adapt",
    "compress",
    "ensemble",
    "evaluate",
    "extract_features",
    "format_subtitles",
    "load_metric",
    "prepare",
    "publish",
    "read_keypoints",
    "score",
    "train",
    "write_subtitles",
]

# Searched in this order, so that the slow imports come only with the names that need them.
_HOMES = (
    "keypoints",
    "processing",
    "models.keypoint_seq2seq",
    "models.stochastic_transformer",
    "models.ensemble",
    "models.smkd",
    "models.keypoint_ctc",
    "models.keypoint_lm",
    "pipelines",
    "text.subtitles",
    "models.layers.fusion",
    "corpora",
    "metrics",
    "training.scoring",
    "training.evaluation",
    "training.features",
    "training.publishing",
    "training.transfer",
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
