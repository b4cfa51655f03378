"""The right pipeline for a checkpoint."""

import os
from typing import Any

from safetensors import SafetensorError
from transformers import AutoConfig, pipeline

from signscribe.errors import SignscribeError
from signscribe.models.smkd import SMKDConfig
from signscribe.pipelines.names import MODEL_MARKER, check_model_name
from signscribe.pipelines.recognition import RECOGNITION_TASK
from signscribe.pipelines.translation import TRANSLATION_TASK


def load_pipeline(model: str | os.PathLike, **options: Any) -> Any:
    """The pipeline for a checkpoint folder or a Hub name, with a plain message where it is neither."""
    check_model_name(model, (MODEL_MARKER, "tokenizer.json", "model.safetensors"))
    try:
        recognises = isinstance(AutoConfig.from_pretrained(model), SMKDConfig)
        return pipeline(RECOGNITION_TASK if recognises else TRANSLATION_TASK, model=str(model), **options)
    except (OSError, ValueError, SafetensorError) as error:
        raise SignscribeError(f"{model}: the model cannot be loaded. {str(error).strip().splitlines()[0]}") from error
