"""From a recipe to the arguments of a trainer."""

import math
from pathlib import Path
from typing import Any

import torch
from transformers import Seq2SeqTrainingArguments

from signscribe.errors import SignscribeError
from signscribe.training.recipe import Recipe
from signscribe.training.recipe_trainer import SELECTION_KEY, steps_per_epoch

_PLATEAU = {"mode": "max", "threshold": 1e-3, "threshold_mode": "abs"}


def training_arguments(recipe: Recipe, folder: Path, validated: bool) -> Seq2SeqTrainingArguments:
    accelerated = torch.accelerator.is_available()
    defaults: dict[str, Any] = {
        "use_cpu": not accelerated,
        "dataloader_pin_memory": torch.cuda.is_available(),
        "bf16": _is_large(recipe) and has_fast_bfloat16(),
        "per_device_eval_batch_size": 64,
        "eval_steps": 0.1,
        "logging_steps": 10,
        "logging_nan_inf_filter": False,
        "save_total_limit": recipe.schedule.average_checkpoints + 1,
        "report_to": "none",
        "disable_tqdm": False,
        "ddp_find_unused_parameters": False,
    }
    settings = defaults | recipe.training
    if settings.get("lr_scheduler_type") == "reduce_lr_on_plateau" and validated:
        settings["lr_scheduler_kwargs"] = _PLATEAU | (settings.get("lr_scheduler_kwargs") or {})
    elif settings.get("lr_scheduler_type") == "reduce_lr_on_plateau":  # there is no score to watch
        settings |= {"lr_scheduler_type": "linear", "lr_scheduler_kwargs": {}}
    elif (settings.get("lr_scheduler_kwargs") or {}).keys() & {"factor", "patience"}:  # of a recipe that it extends
        settings["lr_scheduler_kwargs"] = {}
    try:
        return Seq2SeqTrainingArguments(
            **settings,
            output_dir=str(folder),
            predict_with_generate=True,
            remove_unused_columns=False,
            eval_strategy="steps" if validated else "no",
            save_strategy="steps",
            save_steps=settings["eval_steps"],
            load_best_model_at_end=validated,
            metric_for_best_model=SELECTION_KEY if validated else None,
            greater_is_better=True,
        )
    except ValueError as error:
        raise SignscribeError(f"The recipe's training settings are not valid: {error}") from None


def has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return not torch.accelerator.is_available() and bool(torch.cpu._is_amx_tile_supported())


def _is_large(recipe: Recipe) -> bool:
    """In a narrow model, casting costs more than the quicker products save."""
    width = recipe.model.get("hidden_size", recipe.config_class.hidden_size)
    return width >= 512 or recipe.pretrained.language_model is not None


def lengthen_for_small_corpus(args: Seq2SeqTrainingArguments, examples: int, min_steps: int) -> None:
    if min(args.train_batch_size, args.eval_batch_size) < 1 or (args.num_train_epochs <= 0 and args.max_steps <= 0):
        raise SignscribeError("The batch sizes and the number of epochs must be above 0.")
    args.num_train_epochs = max(args.num_train_epochs, math.ceil(min_steps / steps_per_epoch(examples, args)))
