"""New checkpoints from trained ones: ensembles, and compressed copies."""

import filecmp
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from signscribe.corpora import Corpus
from signscribe.errors import SignscribeError
from signscribe.models.ensemble import SignEnsembleForConditionalGeneration
from signscribe.models.stochastic_transformer.compression import compressed, mean_weight_bytes
from signscribe.outputs import check_free_folder, whole_folder
from signscribe.pipelines import RECOGNITION_TASK, load_pipeline
from signscribe.pipelines.frontend import FRONTEND_FOLDER, copy_frontend
from signscribe.pipelines.names import MODEL_MARKER
from signscribe.processing import SignProcessor
from signscribe.training.arguments import training_arguments
from signscribe.training.cards import corpus_facts, write_card
from signscribe.training.evaluation import calibrate, labelled_rows, readable_corpus
from signscribe.training.recipe import load_recipe
from signscribe.training.recipe_trainer import RecipeTrainer
from signscribe.training.run import RECIPE_FILE, RESULTS_FILE
from signscribe.training.selection import search_decoding

PathName = str | os.PathLike
# Settings that matter in training only, or that one member may need and another ignore.
_MAY_DIFFER = {
    *("augmentation_factor", "distortion", "time_warp", "gloss_dropout"),
    *("shortest_seconds", "longest_seconds", "least_movement", "flow", "sizes"),
}


def ensemble(
    models: Sequence[PathName],
    output: PathName,
    corpus: PathName | None = None,
    overwrite: bool = False,
    overrides: Mapping[str, Any] | Sequence[str] = (),
) -> dict[str, Any]:
    """Save several models as one. With a `corpus`, the first one's search for decoding settings is run again.

    `overrides` change its recipe for that search, such as `search_num_beams` and `no_repeat_ngram_size`.
    """
    if overrides and corpus is None:
        raise SignscribeError("The settings are for the search on a validation split. Name its corpus with --corpus.")
    if len(models) < 2:
        raise SignscribeError("An ensemble needs at least two models.")
    _check_output(Path(output), models, overwrite)
    pipelines = [load_pipeline(model) for model in models]
    for name, other in zip(models[1:], pipelines[1:], strict=True):
        _check_compatible(pipelines[0].processor, other.processor, f"{models[0]} and {name}")
    if pipelines[0].task == RECOGNITION_TASK:
        raise SignscribeError("Ensembles are made of translation models, and these are recognisers.")
    extractors = [Path(name, FRONTEND_FOLDER, "model.safetensors") for name in models]
    if any(
        extractors[0].exists() and not (file.exists() and filecmp.cmp(extractors[0], file, False))
        for file in extractors
    ):
        raise SignscribeError("The members' features come from different extractors. Train all on one corpus.")
    processor = max((pipeline.processor for pipeline in pipelines), key=lambda one: len(one.inputs.columns))
    model = SignEnsembleForConditionalGeneration.from_models([pipeline.model for pipeline in pipelines])
    results: dict[str, Any] = {"members": len(model.config.members), "validation": None}
    recipe_file = Path(models[0], RECIPE_FILE)
    facts = settings = report = None
    with whole_folder(Path(output)) as folder:
        if corpus is not None:
            recipe = load_recipe(recipe_file, overrides)
            recipe.training["report_to"] = "none"
            model.generation_config.update(**recipe.generation.model_dump(exclude_defaults=True))
            data = readable_corpus(Corpus(corpus), processor.inputs, None)
            rows = labelled_rows(data, "validation", processor.inputs, processor.target)
            args = training_arguments(recipe, folder, validated=True)
            trainer = RecipeTrainer(
                recipe.schedule, model=model, args=args, processing_class=processor, eval_dataset=rows
            )
            results |= search_decoding(trainer, trainer.evaluate())
            settings = {key: recipe.as_written[key] for key in ("generation", "card")}
            facts, report = corpus_facts(data), calibrate(model, processor, data, recipe.schedule.protocol)
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        copy_frontend(Path(models[0]), folder)
        write_card(folder, model, processor, facts, settings, report)
        (folder / RESULTS_FILE).write_text(json.dumps(results, indent=1))
        if recipe_file.exists():
            shutil.copy(recipe_file, folder)
    return results


def compress(model: PathName, output: PathName, extra_bits: int = 0, overwrite: bool = False) -> dict[str, Any]:
    """Save a Stochastic Transformer, or an ensemble of them, with packed weights, and return the sizes in bytes."""
    _check_output(Path(output), [model], overwrite)
    pipeline = load_pipeline(model)
    original = pipeline.model
    if isinstance(original, SignEnsembleForConditionalGeneration):
        small = original.from_models([compressed(member, extra_bits) for member in original.encoder.members])
        small.generation_config, small.config.calibration = original.generation_config, original.config.calibration
    else:
        small = compressed(original, extra_bits)
    with whole_folder(Path(output)) as folder:
        small.save_pretrained(folder)
        pipeline.processor.save_pretrained(folder)
        copy_frontend(Path(model), folder)
        write_card(folder, small, pipeline.processor)
        size = (folder / "model.safetensors").stat().st_size
    return {"bytes": size, "fp32_mean_weight_bytes": mean_weight_bytes(original)}


def _check_output(output: Path, sources: Sequence[PathName], overwrite: bool) -> None:
    if any(output.resolve() == Path(source).resolve() for source in sources):
        raise SignscribeError(f"Writing to {output} would lose the model that is there. Choose another folder.")
    check_free_folder(output, overwrite, MODEL_MARKER)


def _check_compatible(first: SignProcessor, second: SignProcessor, names: str) -> None:
    if first.tokenizer.get_vocab() != second.tokenizer.get_vocab() or first.target != second.target:
        raise SignscribeError(f"{names} have different vocabularies. Train all members on one corpus.")
    ours, theirs = (processor.inputs.model_dump(exclude=_MAY_DIFFER) for processor in (first, second))
    if differing := [key for key in ours if ours[key] != theirs.get(key)]:
        raise SignscribeError(f"{names} prepare their input differently: they differ in {differing[0]}.")
