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
from signscribe.outputs import check_free_folder, move_into_place, room_for, work_folder
from signscribe.pipelines import load_pipeline
from signscribe.pipelines.frontend import copy_frontend
from signscribe.pipelines.names import MODEL_MARKER
from signscribe.training.arguments import lengthen_for_small_corpus, training_arguments
from signscribe.training.building import build
from signscribe.training.cards import corpus_facts, write_card
from signscribe.training.checkpoints import resume_or_restart, whole_checkpoints
from signscribe.training.evaluation import calibrate, labelled_rows, readable_corpus
from signscribe.training.recipe import Recipe, load_recipe
from signscribe.training.recipe_trainer import RecipeTrainer
from signscribe.training.selection import select
from signscribe.training.transfer import carry_over, inherit

RESULTS_FILE, RECIPE_FILE = "training.json", "recipe.yaml"


def train(
    recipe: str | os.PathLike,
    corpus: str | os.PathLike,
    output: str | os.PathLike,
    overrides: Mapping[str, Any] | Sequence[str] = (),
    seed: int | None = None,
    overwrite: bool = False,
    landmarker: str | Path | None = None,
    from_model: str | os.PathLike | None = None,
) -> dict[str, Any]:
    """Train, and leave the best checkpoint in `output`. An interrupted run resumes when it is called for again.

    `from_model` is a trained model to start from. Its encoder is kept, and its output layer is rebuilt for the corpus.

    Returns:
        What `output/training.json` holds: the steps, the weights that were chosen and their validation scores.
    """
    plan = load_recipe(recipe, overrides)
    if seed is not None:
        plan.training["seed"] = plan.as_written["training"]["seed"] = seed
    data, output = Corpus(corpus), Path(output)
    data.check_split("train")
    check_free_folder(output, overwrite, MODEL_MARKER)
    start = None if from_model is None else load_pipeline(from_model, device="cpu")
    plan = plan if start is None else inherit(plan, start)
    origin = {} if from_model is None else {"start": {"from": str(from_model)}}
    folder, validated = work_folder(output), "validation" in data.files
    args = training_arguments(plan, folder, validated)
    with args.main_process_first(local=False):
        data = readable_corpus(data, plan.inputs, landmarker)
        trainer = _new_trainer(plan, data, args, start)
        if args.should_save:
            settings = {"recipe": plan.as_written, "corpus": data.fingerprint(), **origin}
            resume_or_restart(folder, json.dumps(settings, indent=1, sort_keys=True), overwrite)
    checkpoints = whole_checkpoints(folder)
    if checkpoints:
        _say(f"Resuming from {checkpoints[-1]}.")
    with room_for(folder):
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
        with room_for(folder):
            _save(trainer, plan, results, data, output, origin)
    return results


def _new_trainer(plan: Recipe, corpus: Corpus, args: Any, start: Any) -> RecipeTrainer:
    set_seed(args.seed)
    model, processor, rows = build(plan, corpus)
    get_convention(plan.schedule.protocol, processor.target)
    if start is not None:
        carry_over(start, model, processor)
    lengthen_for_small_corpus(args, len(rows) * processor.inputs.augmentation_factor, plan.schedule.min_steps)
    validated = "validation" in corpus.files
    return RecipeTrainer(
        plan.schedule,
        kept=("language_model.", *(() if start is None else ("encoder.", "streams."))),
        model=model,
        args=args,
        processing_class=processor,
        train_dataset=rows,
        eval_dataset=labelled_rows(corpus, "validation", plan.inputs, processor.target) if validated else None,
    )


def _save(
    trainer: RecipeTrainer, plan: Recipe, results: dict[str, Any], corpus: Corpus, output: Path, origin: dict[str, Any]
) -> None:
    folder, model, processor = Path(trainer.args.output_dir), trainer.model, trainer.processing_class
    finished = folder / "finished"
    shutil.rmtree(finished, ignore_errors=True)
    report = calibrate(model, processor, corpus, plan.schedule.protocol) if results["validation"] else None
    model.save_pretrained(finished)
    processor.save_pretrained(finished)
    write_card(
        finished, model, processor, corpus_facts(corpus), plan.as_written | origin | {"model": plan.model}, report
    )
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
