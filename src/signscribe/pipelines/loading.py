"""The right pipeline for a checkpoint."""

import os
from typing import Any

from safetensors import SafetensorError
from transformers import MODEL_FOR_CTC_MAPPING, AutoConfig, pipeline

from signscribe.errors import SignscribeError
from signscribe.pipelines.names import MODEL_MARKER, check_model_name
from signscribe.pipelines.recognition import RECOGNITION_TASK, SignRecognitionPipeline
from signscribe.pipelines.translation import TRANSLATION_TASK, SignTranslationPipeline


def load_pipeline(model: str | os.PathLike, **options: Any) -> Any:
    """The pipeline for a checkpoint folder or a Hub name, with a plain message where it is neither."""
    check_model_name(model, (MODEL_MARKER, "tokenizer_config.json", "model.safetensors"))
    try:
        task = task_of(AutoConfig.from_pretrained(model, trust_remote_code=False))
        return pipeline(task, model=str(model), trust_remote_code=False, **options)
    except (OSError, ValueError, SafetensorError) as error:
        raise SignscribeError(f"{model}: the model cannot be loaded. {str(error).strip().splitlines()[0]}") from error


def task_of(config: Any) -> str:
    return RECOGNITION_TASK if type(config) in MODEL_FOR_CTC_MAPPING else TRANSLATION_TASK


def pipeline_of(model: Any, processor: Any) -> Any:
    """The pipeline around a model that is already loaded, on that model's device."""
    kind = SignRecognitionPipeline if task_of(model.config) == RECOGNITION_TASK else SignTranslationPipeline
    return kind(model, processor=processor, device=model.device)
