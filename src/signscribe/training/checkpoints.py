"""The checkpoints of a run that is under way."""

import json
import shutil
from pathlib import Path

import torch
from safetensors.torch import load_file

from signscribe.errors import SignscribeError
from signscribe.outputs import claim_work_folder

_SETTINGS_FILE = "run.json"


def whole_checkpoints(folder: Path) -> list[Path]:
    """The checkpoints that were written to their end, oldest first. Trainer writes its state last."""
    whole = []
    for checkpoint in sorted(folder.glob("checkpoint-*"), key=lambda path: int(path.name.rpartition("-")[2])):
        try:
            json.loads((checkpoint / "trainer_state.json").read_bytes())
        except (OSError, ValueError):
            continue
        if (checkpoint / "model.safetensors").exists():  # an old one may have been half deleted
            whole.append(checkpoint)
    return whole


def resume_or_restart(folder: Path, settings: str, overwrite: bool) -> None:
    """Keep the checkpoints of an interrupted run with the same settings, and discard nothing else unasked."""
    marker = folder / _SETTINGS_FILE
    claim_work_folder(folder, _SETTINGS_FILE)
    if marker.read_text(encoding="utf-8") != settings:
        if whole_checkpoints(folder) and not overwrite:
            raise SignscribeError(
                f"{folder} holds an unfinished run with other settings or data; see its {_SETTINGS_FILE}. "
                "Repeat that command to resume it, or pass --overwrite to start afresh."
            )
        shutil.rmtree(folder)
    folder.mkdir(parents=True, exist_ok=True)
    marker.write_text(settings, encoding="utf-8")
    for broken in set(folder.glob("checkpoint-*")) - set(whole_checkpoints(folder)):
        shutil.rmtree(broken)


def mean_weights(checkpoints: list[Path]) -> dict[str, torch.Tensor]:
    total = load_file(checkpoints[-1] / "model.safetensors")
    averaged = [name for name, tensor in total.items() if tensor.is_floating_point()]
    for checkpoint in checkpoints[:-1]:
        weights = load_file(checkpoint / "model.safetensors")
        total |= {name: total[name] + weights[name] for name in averaged}
    return total | {name: total[name] / len(checkpoints) for name in averaged}
