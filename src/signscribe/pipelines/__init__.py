"""The tasks of `transformers.pipeline`."""

from signscribe.pipelines.loading import load_pipeline
from signscribe.pipelines.recognition import RECOGNITION_TASK, SignRecognitionPipeline
from signscribe.pipelines.streaming import SignStream
from signscribe.pipelines.translation import TRANSLATION_TASK, SignTranslationPipeline

__all__ = [
    "RECOGNITION_TASK",
    "TRANSLATION_TASK",
    "SignRecognitionPipeline",
    "SignStream",
    "SignTranslationPipeline",
    "load_pipeline",
]
