"""From a recipe and a corpus to a new processor, model and training arguments."""

import math
import sys
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, GenerationConfig, Seq2SeqTrainingArguments

from signscribe.corpora import Corpus
from signscribe.errors import SignscribeError
from signscribe.models.layers.ctc import BLANK
from signscribe.processing import SignProcessor, SignTokenizer
from signscribe.processing.examples import read_references
from signscribe.processing.keypoint_inputs import KeypointInputs
from signscribe.processing.video_inputs import VideoInputs, frames_needed
from signscribe.training.pretrained import new_recognizer
from signscribe.training.recipe import Recipe
from signscribe.training.recipe_trainer import SELECTION_KEY, steps_per_epoch

_PLATEAU = {"mode": "max", "threshold": 1e-3, "threshold_mode": "abs"}


def new_processor(recipe: Recipe, corpus: Corpus, rows: Any, target: str) -> SignProcessor:
    """Learn the vocabulary and the input settings from the training rows alone."""
    texts = [text for references in read_references(rows, target) for text in references]
    unit = "gloss" if target == "gloss" and recipe.tokenizer.unit in ("word", "kkma") else recipe.tokenizer.unit
    inputs = recipe.inputs.fitted(rows)
    if isinstance(inputs, VideoInputs):
        return SignProcessor(
            SignTokenizer.for_ctc(texts), inputs.model_copy(update={"source_fps": corpus.arrays.fps}), target
        )
    if isinstance(inputs, KeypointInputs):  # a bare array is to be read as the corpus's own arrays were
        described = corpus.arrays.model_dump(include={"aspect", "third_channel"})
        inputs = inputs.model_copy(update=described | {"source_fps": corpus.arrays.fps})
    glosses = read_references(rows, "gloss") if recipe.model.get("gloss_loss_weight") else []
    gloss_vocabulary = sorted({gloss for [sequence] in glosses for gloss in sequence.split()})
    return SignProcessor(
        SignTokenizer.train(texts, unit, recipe.tokenizer.vocab_size), inputs, target, gloss_vocabulary
    )


def long_enough_for_ctc(rows: Any, inputs: VideoInputs, target: str) -> Any:
    """The rows that have a step for each of their glosses. The others are named."""
    short = {}
    for index, row in enumerate(rows):
        frames, needed = inputs.length(row), frames_needed(row[target].split())
        if frames < needed:
            short[index] = f"{row.get('id', index)} ({frames} frames, where its glosses need {needed})"
    if len(short) == len(rows):
        raise SignscribeError(
            f"Every training clip is too short for its glosses, such as {short[0]}. Raise frame_rate."
        )
    if short:
        print(
            f"Too short for CTC, and left out: {len(short)} of {len(rows)} clips.",
            *short.values(),
            sep="\n  ",
            file=sys.stderr,
        )
    return rows.select([index for index in range(len(rows)) if index not in short], keep_in_memory=True)


def new_model(recipe: Recipe, processor: SignProcessor, rows: Any) -> Any:
    tokenizer = processor.tokenizer
    settings = recipe.model | processor.inputs.model_settings()
    if isinstance(processor.inputs, VideoInputs):
        model = new_recognizer(settings | {"vocab_size": len(tokenizer)}, recipe.pretrained, processor)
        model.generation_config = GenerationConfig(num_beams=recipe.generation.num_beams, pad_token_id=BLANK)
        return model
    if processor.gloss_vocabulary:
        settings["gloss_vocab_size"] = len(processor.gloss_vocabulary) + 1
    if foreign := [key for key in settings if not hasattr(recipe.config_class, key)]:
        raise SignscribeError(
            f"The model {recipe.config_class.model_type} cannot read these inputs: it has no setting {foreign[0]}."
        )
    try:
        model = AutoModelForSeq2SeqLM.from_config(recipe.config_class(vocab_size=len(tokenizer), **settings))
    except (ValueError, RuntimeError) as error:
        raise SignscribeError(f"The recipe's model settings are not valid: {error}") from None
    texts = list({text for references in read_references(rows, processor.target) for text in references})
    longest = max(map(len, tokenizer(texts)["input_ids"]))
    generation = recipe.generation.model_dump(exclude_defaults=True)
    if recipe.generation.num_beams == 1:
        generation.pop("length_penalty", None)
    model.generation_config = GenerationConfig(
        **{"max_length": math.ceil(1.5 * longest) + 2} | generation,
        **{
            key: getattr(model.config, key)
            for key in ("pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id")
        },
        suppress_tokens=[tokenizer.unk_token_id, tokenizer.pad_token_id, tokenizer.bos_token_id],
    )
    return model


def training_arguments(recipe: Recipe, folder: Path, validated: bool) -> Seq2SeqTrainingArguments:
    accelerated = torch.accelerator.is_available()
    defaults: dict[str, Any] = {
        "use_cpu": not accelerated,
        "dataloader_pin_memory": torch.cuda.is_available(),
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


def lengthen_for_small_corpus(args: Seq2SeqTrainingArguments, examples: int, min_steps: int) -> None:
    if min(args.train_batch_size, args.eval_batch_size) < 1 or (args.num_train_epochs <= 0 and args.max_steps <= 0):
        raise SignscribeError("The batch sizes and the number of epochs must be above 0.")
    args.num_train_epochs = max(args.num_train_epochs, math.ceil(min_steps / steps_per_epoch(examples, args)))
