"""Telling a mistyped folder from the name of a model on the Hub."""

import os
import re
from pathlib import Path

from signscribe.errors import SignscribeError

MODEL_MARKER = "processor_config.json"
"""The file that marks a folder as one of our checkpoints."""


def is_hub_name(model: str | os.PathLike) -> bool:
    """runs/kety is a mistyped folder if runs exists, and the Hub has no need to hear of it."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", str(model))) and not Path(model).parent.exists()


def check_model_name(model: str | os.PathLike, files: tuple[str, ...] = ()) -> None:
    """Refuse what is neither a folder with `files` nor a possible name on the Hub."""
    if is_hub_name(model):
        return
    path = Path(model)
    for name in ("", "config.json", *files):
        if not (path / name).exists():
            problem = f"it has no {name}" if name else "no such folder"
            raise SignscribeError(f"{model}: {problem}. A model is the folder that signscribe train writes.")
