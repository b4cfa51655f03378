"""Makes the Auto classes and `pipeline` of transformers know ours."""

import transformers
from transformers import AutoConfig, AutoModelForCTC, AutoModelForSeq2SeqLM, AutoProcessor, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from signscribe.models import MODELS
from signscribe.pipelines import RECOGNITION_TASK, TRANSLATION_TASK, SignRecognitionPipeline, SignTranslationPipeline
from signscribe.processing import SignProcessor, SignTokenizer


def register() -> None:
    for model in MODELS:
        config = model.config_class
        AutoConfig.register(config.model_type, config)
        getattr(transformers, model.auto_class).register(config, model)
        AutoTokenizer.register(config, SignTokenizer)
        AutoProcessor.register(config, SignProcessor)
    PIPELINE_REGISTRY.register_pipeline(TRANSLATION_TASK, SignTranslationPipeline, AutoModelForSeq2SeqLM, type="video")
    PIPELINE_REGISTRY.register_pipeline(RECOGNITION_TASK, SignRecognitionPipeline, AutoModelForCTC, type="video")
