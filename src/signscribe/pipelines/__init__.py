"""The tasks of `transformers.pipeline`."""

from signscribe.pipelines.translation import TRANSLATION_TASK, SignTranslationPipeline, load_pipeline

__all__ = ["TRANSLATION_TASK", "SignTranslationPipeline", "load_pipeline"]
