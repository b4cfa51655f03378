"""`train`: one whole run, from a recipe and a corpus to a checkpoint folder."""

import json
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from transformers import set_seed

from signscribe.corpora import Corpus
from signscribe.metrics.protocols import get_convention
from signscribe.outputs import check_free_folder, move_into_place, work_folder
from signscribe.pipelines.frontend import copy_frontend
from signscribe.pipelines.names import MODEL_MARKER
from signscribe.processing.keypoint_inputs import KeypointInputs
from signscribe.processing.video_inputs import VideoInputs
from signscribe.training.checkpoints import resume_or_restart, whole_checkpoints
from signscribe.training.evaluation import labelled_rows, readable_corpus
from signscribe.training.recipe import Recipe, load_recipe
from signscribe.training.recipe_trainer import RecipeTrainer
from signscribe.training.selection import select
from signscribe.training.setup import (
    lengthen_for_small_corpus,
    long_enough_for_ctc,
    new_model,
    new_processor,
    training_arguments,
)

RESULTS_FILE, RECIPE_FILE = "training.json", "recipe.yaml"


def train(
    recipe: str | os.PathLike,
    corpus: str | os.PathLike,
    output: str | os.PathLike,
    overrides: Mapping[str, Any] | Sequence[str] = (),
    seed: int | None = None,
    overwrite: bool = False,
    landmarker: str | Path | None = None,
) -> dict[str, Any]:
    """Train, and leave the best checkpoint in `output`. An interrupted run resumes when it is called for again.

    Returns:
        What `output/training.json` holds: the steps, the weights that were chosen and their validation scores.
    """
    plan = load_recipe(recipe, overrides)
    if seed is not None:
        plan.training["seed"] = plan.as_written["training"]["seed"] = seed
    data, output = Corpus(corpus), Path(output)
    data.check_split("train")
    check_free_folder(output, overwrite, MODEL_MARKER)
    folder, validated = work_folder(output), "validation" in data.files
    args = training_arguments(plan, folder, validated)
    with args.main_process_first(local=False):
        data = readable_corpus(data, plan.inputs, landmarker)
        trainer = _new_trainer(plan, data, args, validated)
        if args.should_save:
            settings = json.dumps({"recipe": plan.as_written, "corpus": data.fingerprint()}, indent=1, sort_keys=True)
            resume_or_restart(folder, settings, overwrite)
    checkpoints = whole_checkpoints(folder)
    if checkpoints:
        _say(f"Resuming from {checkpoints[-1]}.")
    trainer.train(resume_from_checkpoint=str(checkpoints[-1]) if checkpoints else None)
    results = {"steps": trainer.state.global_step, "synthetic": data.metadata.get("synthetic", False)}
    if validated:
        results |= select(trainer)
    else:
        results |= {"weights": "last step", "validation": None}
        _say(
            "The corpus has no validation split: the last checkpoint is kept, and nothing was validated or calibrated."
        )
    trainer.accelerator.wait_for_everyone()
    if args.should_save:
        _save(trainer, plan, results, data, output)
    return results


def _new_trainer(plan: Recipe, corpus: Corpus, args: Any, validated: bool) -> RecipeTrainer:
    target = plan.target or ("text" if any(row.get("text") for row in corpus.split("train", [])) else "gloss")
    rows = labelled_rows(corpus, "train", plan.inputs, target)
    if isinstance(plan.inputs, VideoInputs):
        rows = long_enough_for_ctc(rows, plan.inputs, target)
    processor = new_processor(plan, corpus, rows, target)
    get_convention(plan.schedule.protocol, processor.target)
    if isinstance(plan.inputs, KeypointInputs) and isinstance(processor.inputs, KeypointInputs):
        for part in set(plan.inputs.parts) - set(processor.inputs.parts):
            _say(f"The corpus has no {part} points, so the model will not read any.")
    lengthen_for_small_corpus(args, len(rows) * processor.inputs.augmentation_factor, plan.schedule.min_steps)
    set_seed(args.seed)
    return RecipeTrainer(
        plan.schedule,
        model=new_model(plan, processor, rows),
        args=args,
        processing_class=processor,
        train_dataset=rows,
        eval_dataset=labelled_rows(corpus, "validation", plan.inputs, target) if validated else None,
    )


def _save(trainer: RecipeTrainer, plan: Recipe, results: dict[str, Any], corpus: Corpus, output: Path) -> None:
    folder = Path(trainer.args.output_dir)
    finished = folder / "finished"
    shutil.rmtree(finished, ignore_errors=True)
    trainer.model.save_pretrained(finished)
    trainer.processing_class.save_pretrained(finished)
    if plan.inputs.kind == "features":
        copy_frontend(corpus.folder, finished)
    (finished / RECIPE_FILE).write_text(yaml.safe_dump(plan.as_written, sort_keys=False), encoding="utf-8")
    (finished / RESULTS_FILE).write_text(json.dumps(results | {"log": trainer.state.log_history}, indent=1))
    if (folder / "runs").exists():
        shutil.copytree(folder / "runs", finished / "runs")
    move_into_place(finished, output)
    shutil.rmtree(folder)


def _say(message: str) -> None:
    print(message, file=sys.stderr)
