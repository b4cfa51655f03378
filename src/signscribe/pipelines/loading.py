"""The right pipeline for a checkpoint."""

import os
import re
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import AutoConfig, pipeline

from signscribe.errors import SignscribeError
from signscribe.models.smkd import SMKDConfig
from signscribe.pipelines.recognition import RECOGNITION_TASK
from signscribe.pipelines.translation import TRANSLATION_TASK


def check_model_name(model: str | os.PathLike, files: tuple[str, ...] = ()) -> None:
    """Refuse what is neither a folder with `files` nor a possible name on the Hub."""
    path = Path(model)
    # runs/kety is a mistyped folder if runs exists, and the Hub has no need to hear of it.
    if re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(model)) and not path.parent.exists():
        return
    for name in ("", "config.json", *files):
        if not (path / name).exists():
            problem = f"it has no {name}" if name else "no such folder"
            raise SignscribeError(f"{model}: {problem}. A model is the folder that signscribe train writes.")


def load_pipeline(model: str | os.PathLike, **options: Any) -> Any:
    """The pipeline for a checkpoint folder or a Hub name, with a plain message where it is neither."""
    check_model_name(model, ("processor_config.json", "tokenizer.json", "model.safetensors"))
    try:
        recognises = isinstance(AutoConfig.from_pretrained(model), SMKDConfig)
        return pipeline(RECOGNITION_TASK if recognises else TRANSLATION_TASK, model=str(model), **options)
    except (OSError, ValueError, SafetensorError) as error:
        raise SignscribeError(f"{model}: the model cannot be loaded. {str(error).strip().splitlines()[0]}") from error
