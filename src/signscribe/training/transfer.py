"""Starting from a trained model, for another vocabulary or another layout."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch

from signscribe.corpora import Corpus
from signscribe.errors import SignscribeError
from signscribe.models.keypoint_encoder import KeypointEncoderConfig
from signscribe.models.keypoint_lm import KeypointLMConfig
from signscribe.models.layers.parts import BOTH_HANDS, kind_of
from signscribe.pipelines import load_pipeline
from signscribe.processing import SignProcessor
from signscribe.processing.gloss_inputs import FIRST_GLOSS_ID, GlossInputs
from signscribe.processing.keypoint_inputs import KeypointInputs
from signscribe.training.building import build
from signscribe.training.evaluation import readable_corpus
from signscribe.training.pretrained import SHARED_INPUT_SETTINGS
from signscribe.training.recipe import Pretrained, Recipe, load_recipe

# The settings that decide which weights there are. The recipe keeps its say on all others, such as dropout.
_STRUCTURE = (
    *("architecture", "luong_score", "hidden_size", "encoder_layers", "decoder_layers", "bidirectional"),
    *("num_attention_heads", "intermediate_size", "norm_first", "convolution_layers", "convolution_kernel_size"),
    *("extra_views", "pool_hands", "shallow_parts", "progress", "salience", "gated_convolutions"),
    *("steps_per_gloss", "frames_per_token"),
    *("fusion", "fusion_positions", "variational", "winner_takes_all", "competitors"),
    *("embedding_batch_norm", "tie_output", "backbone", "lstm_layers"),
)


def adapt(
    model: str | os.PathLike,
    corpus: str | os.PathLike,
    recipe: str | os.PathLike = "keypoints",
    overrides: Mapping[str, Any] | Sequence[str] = (),
) -> tuple[Any, SignProcessor]:
    """A model and its processor for a corpus's vocabulary and layout, with what carries over from `model`."""
    start = load_pipeline(model, device="cpu")
    plan = inherit(load_recipe(recipe, overrides), start)
    adapted, processor, _ = build(plan, readable_corpus(Corpus(corpus), plan.inputs, None))
    carry_over(start, adapted, processor)
    return adapted, processor


def inherit(recipe: Recipe, start: Any) -> Recipe:
    """The recipe with the structure of the pipeline `start`, and with its way of reading the input."""
    config, inputs, name = start.model.config, start.processor.inputs, start.model.name_or_path
    same_type = type(config) is recipe.config_class
    share_encoder = isinstance(config, KeypointEncoderConfig) and issubclass(recipe.config_class, KeypointEncoderConfig)
    if not (same_type or share_encoder) or inputs.kind != recipe.inputs.kind:
        raise SignscribeError(
            f"{name} is a {config.model_type} model of {inputs.kind}, and the recipe trains a "
            f"{recipe.config_class.model_type} model of {recipe.inputs.kind}. They have no encoder in common."
        )
    if getattr(config, "packed_bits", None):
        raise SignscribeError(f"{name} is compressed, and cannot be trained. Start from its original.")
    structure = {key: getattr(config, key) for key in _STRUCTURE if hasattr(config, key)}
    structure = {key: value for key, value in structure.items() if hasattr(recipe.config_class, key)}
    if not same_type and structure["architecture"] != "transformer":
        structure["architecture"] = "gru" if recipe.recognises else "luong"
    if changed := [f"{key}={value}" for key, value in structure.items() if recipe.model.get(key, value) != value]:
        print(f"From {name}, in place of the recipe's: {', '.join(changed)[:400]}", file=sys.stderr)
    reading = inputs.model_dump(include={"normalization", "streams", "flow", *SHARED_INPUT_SETTINGS})
    if isinstance(inputs, KeypointInputs) and inputs.normalization != "parts":
        reading |= {"parts": inputs.parts} | ({} if inputs.is_centred else {"mirror": False, "distortion": 0.0})
    language_model = name if same_type and isinstance(config, KeypointLMConfig) else recipe.pretrained.language_model
    return replace(
        recipe,
        model=recipe.model | structure,
        inputs=recipe.inputs.parse(recipe.inputs.model_dump() | reading),
        pretrained=Pretrained(language_model=language_model),
    )


@torch.no_grad()
def carry_over(start: Any, model: Any, processor: SignProcessor) -> None:
    """Copy each weight that means the same in both. In a layer over a vocabulary, that is each shared word's row."""
    old, new = start.model.state_dict(), model.state_dict()
    vocabularies = dict.fromkeys(
        model.vocabulary_layers, (start.tokenizer.get_vocab(), processor.tokenizer.get_vocab())
    )
    vocabularies["encoder.embedding"] = (_source_vocabulary(start.processor), _source_vocabulary(processor))
    stale = _stale_layers(start.processor, processor)
    kept = {name for name in old.keys() & new.keys() if not re.sub(r"views\.\w+\.", "", name).startswith(stale)}
    for name in kept:
        if (layer := name.rpartition(".")[0]) in vocabularies:
            before, now = vocabularies[layer]
            shared = list(before.keys() & now.keys())
            rows, known = new[name].unflatten(0, (-1, len(now))), old[name].unflatten(0, (-1, len(before)))
            rows[:, [now[token] for token in shared]] = known[:, [before[token] for token in shared]]
        elif old[name].shape == new[name].shape:
            new[name].copy_(old[name])
    # A new part starts silent, so that it does not drown those that its encoder knows.
    knowing = tuple({name.partition("outputs.")[0] + "outputs." for name in kept if ".outputs." in name})
    for name in new.keys() - kept:
        if name.startswith(knowing):
            new[name].zero_()


def _source_vocabulary(processor: SignProcessor) -> dict[Any, int]:
    glosses = processor.inputs.vocabulary if isinstance(processor.inputs, GlossInputs) else ()
    return {token: index for index, token in enumerate([*range(FIRST_GLOSS_ID), *glosses])}


def _stale_layers(before: SignProcessor, now: SignProcessor) -> tuple[str, ...]:
    """The layers that may have their old shape, and yet read or write something else."""
    stale = ["gloss_head."] if before.gloss_vocabulary != now.gloss_vocabulary else []
    if not isinstance(before.inputs, KeypointInputs) or not isinstance(now.inputs, KeypointInputs):
        return tuple(stale)
    old, new = before.inputs.points, now.inputs.points
    if now.inputs.normalization != "parts":
        return (*stale, "encoder.projection.", "encoder.stack.gru.weight_ih_l0") if old != new else tuple(stale)
    for part, indices in new.parts.items():
        if [old.points[index] for index in old.parts.get(part, [])] != [new.points[index] for index in indices]:
            kind = kind_of(part)
            outputs = [f"left_{kind}", f"right_{kind}", *([BOTH_HANDS] if kind == "hand" else [])]
            layers = [f"encoders.{kind}", *(f"outputs.{name}" for name in outputs)]
            stale += [f"encoder.projection.{layer}." for layer in layers]
    return tuple(stale)
