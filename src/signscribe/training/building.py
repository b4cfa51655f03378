"""From a recipe and a corpus to a new processor and model."""

import math
import sys
from typing import Any

import transformers
from transformers import GenerationConfig

from signscribe.corpora import Corpus
from signscribe.errors import SignscribeError
from signscribe.labels import steps_needed
from signscribe.models.keypoint_ctc import KeypointForCTC
from signscribe.models.keypoint_lm import KeypointLMConfig, KeypointLMForConditionalGeneration
from signscribe.models.layers.ctc import BLANK
from signscribe.models.seq2seq import TOKEN_SETTINGS
from signscribe.processing import SignProcessor, SignTokenizer
from signscribe.processing.examples import read_references
from signscribe.processing.keypoint_inputs import KeypointInputs
from signscribe.processing.video_inputs import VideoInputs, frames_needed
from signscribe.training.evaluation import labelled_rows
from signscribe.training.pretrained import language_model, language_tokenizer, new_recognizer
from signscribe.training.recipe import Recipe


def build(recipe: Recipe, corpus: Corpus) -> tuple[Any, SignProcessor, Any]:
    """The model, its processor, and the rows to train on. Everything is learnt from those rows alone."""
    target = recipe.target or _evident_target(recipe, corpus)
    rows = labelled_rows(corpus, "train", recipe.inputs, target)
    if isinstance(recipe.inputs, VideoInputs):
        rows = _long_enough_for_ctc(rows, recipe.inputs, target)
    texts = [text for references in read_references(rows, target) for text in references]
    processor = _new_processor(recipe, corpus, rows, texts, target)
    return _new_model(recipe, processor, texts), processor, rows


def _evident_target(recipe: Recipe, corpus: Corpus) -> str:
    preferred, other = ("gloss", "text") if recipe.recognises else ("text", "gloss")
    labels = corpus.split("train", [])
    return preferred if preferred in labels.column_names and any(labels[preferred][:]) else other


def _new_processor(recipe: Recipe, corpus: Corpus, rows: Any, texts: list[str], target: str) -> SignProcessor:
    inputs = recipe.inputs.fitted(rows)
    if most := recipe.schedule.max_draws_per_epoch:
        factor = min(inputs.augmentation_factor, max(1, most // len(rows)))
        inputs = inputs.model_copy(update={"augmentation_factor": factor})
    if isinstance(inputs, VideoInputs):
        inputs = inputs.model_copy(update={"source_fps": corpus.arrays.fps})
    if isinstance(inputs, KeypointInputs) and isinstance(recipe.inputs, KeypointInputs):
        described = corpus.arrays.model_dump(include={"aspect", "third_channel"})  # for reading bare arrays alike
        for part in sorted(set(recipe.inputs.parts) - set(inputs.parts)):
            print(f"The corpus has no {part} points, so the model will not read any.", file=sys.stderr)
        inputs = inputs.model_copy(update=described | {"source_fps": corpus.arrays.fps})
        inputs = inputs.model_copy(update={"steps_per_gloss": recipe.model.get("steps_per_gloss", 1)})
    if recipe.recognises:
        return SignProcessor(SignTokenizer.for_ctc(texts), inputs, target)
    if recipe.config_class is KeypointLMConfig:
        return SignProcessor(language_tokenizer(recipe.pretrained, texts), inputs, target)
    unit = "gloss" if target == "gloss" and recipe.tokenizer.unit in ("word", "kkma") else recipe.tokenizer.unit
    glosses = read_references(rows, "gloss") if recipe.model.get("gloss_loss_weight") else []
    gloss_vocabulary = sorted({gloss for [sequence] in glosses for gloss in sequence.split()})
    tokenizer = SignTokenizer.train(texts, unit, recipe.tokenizer.vocab_size)
    return SignProcessor(tokenizer, inputs, target, gloss_vocabulary)


def _long_enough_for_ctc(rows: Any, inputs: VideoInputs, target: str) -> Any:
    """The rows that have a step for each of their glosses. The others are named."""
    short = {}
    for index, row in enumerate(rows):
        frames, needed = inputs.length(row), frames_needed(steps_needed(row[target].split()))
        if frames < needed:
            short[index] = f"{row.get('id', index)} ({frames} frames, where its glosses need {needed})"
    if len(short) == len(rows):
        raise SignscribeError(
            f"Every training clip is too short for its glosses, such as {short[0]}. Raise frame_rate."
        )
    if short:
        notice = f"Too short for CTC, and left out: {len(short)} of {len(rows)} clips."
        print(notice, *short.values(), sep="\n  ", file=sys.stderr)
    return rows.select([index for index in range(len(rows)) if index not in short], keep_in_memory=True)


def _new_model(recipe: Recipe, processor: SignProcessor, texts: list[str]) -> Any:
    tokenizer, settings = processor.tokenizer, recipe.model | processor.inputs.model_settings()
    if processor.gloss_vocabulary:
        settings["gloss_vocab_size"] = len(processor.gloss_vocabulary) + 1
    for offer in ("part_sizes", "mirror_views"):  # a model may read the parts as one
        if not hasattr(recipe.config_class, offer):
            settings.pop(offer, None)
    if foreign := [key for key in settings if not hasattr(recipe.config_class, key)]:
        raise SignscribeError(
            f"The model {recipe.config_class.model_type} cannot read these inputs: it has no setting {foreign[0]}."
        )
    labels = processor.label_ids(texts)
    model = _from_settings(recipe, processor, settings)
    if isinstance(model, KeypointForCTC):
        model.learn_ngrams(labels)
    if recipe.model.get("balance_texts"):
        model.count_recordings(labels)
    if recipe.recognises:
        model.generation_config = GenerationConfig(num_beams=recipe.generation.num_beams, pad_token_id=BLANK)
        return model
    generation = recipe.generation.model_dump(exclude_defaults=True)
    if recipe.generation.num_beams == 1:
        generation.pop("length_penalty", None)
    needed = {token for ids in labels for token in ids}
    special = (tokenizer.unk_token_id, tokenizer.pad_token_id, tokenizer.bos_token_id)
    model.generation_config = GenerationConfig(
        **{"max_length": math.ceil(1.5 * max(map(len, labels))) + 2} | generation,
        **{key: getattr(model.generation_config, key) for key in TOKEN_SETTINGS},
        suppress_tokens=[t for t in special if t is not None and (t == tokenizer.unk_token_id or t not in needed)],
    )
    return model


def _from_settings(recipe: Recipe, processor: SignProcessor, settings: dict[str, Any]) -> Any:
    sized = settings | {"vocab_size": len(processor.tokenizer)}
    if isinstance(processor.inputs, VideoInputs):
        return new_recognizer(sized, recipe.pretrained, processor)
    pretrained = language_model(recipe.pretrained) if recipe.config_class is KeypointLMConfig else None
    try:
        if pretrained is not None:
            return KeypointLMForConditionalGeneration.from_language_model(pretrained, **settings)
        auto_class = transformers.AutoModelForCTC if recipe.recognises else transformers.AutoModelForSeq2SeqLM
        return auto_class.from_config(recipe.config_class(**sized))
    except (ValueError, RuntimeError) as error:
        raise SignscribeError(f"The recipe's model settings are not valid: {error}") from None
