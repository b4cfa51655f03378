"""Recipes: every setting of a training run, from a YAML file and `key=value` overrides."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from transformers import PreTrainedConfig, Seq2SeqTrainingArguments

from signscribe.errors import SignscribeError, unknown_name
from signscribe.metrics.scoring import metric_of
from signscribe.models import MODELS
from signscribe.models.ensemble import SignEnsembleConfig
from signscribe.models.keypoint_lm import KeypointLMConfig
from signscribe.models.seq2seq import TOKEN_SETTINGS
from signscribe.models.smkd import SMKDConfig
from signscribe.processing.inputs import Inputs
from signscribe.processing.processor import INPUT_KINDS, parse_inputs
from signscribe.processing.tokenizer import TokenizerSettings
from signscribe.settings import Settings, invalid_setting
from signscribe.text.files import read_text

RECIPE_FOLDER = Path(__file__).parent / "recipes"
_SECTIONS = ("model", "pretrained", "inputs", "tokenizer", "training", "schedule", "generation", "card")
_SHORT_NAMES = {"epochs": "num_train_epochs", "batch_size": "per_device_train_batch_size", "lr": "learning_rate"}
# What the run itself decides. A recipe that set these would be ignored, or would break resuming.
_DECIDED = {
    "model": {
        *("vocab_size", "input_size", "flow_size", "source_vocab_size", "gloss_vocab_size", "packed_bits", "streams"),
        *(
            "is_encoder_decoder",
            "part_sizes",
            "mirror_views",
            "calibration",
            "ngram_counts",
            "seq2seq",
            *TOKEN_SETTINGS,
        ),
    },
    "inputs": {
        *("layout", "fps", "source_fps", "aspect", "third_channel", "vocabulary", "sizes"),
        *("shortest_seconds", "longest_seconds", "least_movement", "usual_frame", "steps_per_gloss"),
    },
    "training": {
        *("output_dir", "resume_from_checkpoint", "predict_with_generate", "remove_unused_columns", "push_to_hub"),
        *("eval_strategy", "save_strategy", "save_steps", "load_best_model_at_end", "greater_is_better"),
        *("metric_for_best_model", "label_smoothing_factor"),
    },
}


class Schedule(Settings):
    """What `TrainingArguments` has no word for."""

    metric: str = "chrf"
    """The validation score that picks the best checkpoint, or `loss`."""
    protocol: str = "plain"
    min_steps: NonNegativeInt = 0
    """A small corpus gets more epochs, until it has had this many steps."""
    max_draws_per_epoch: PositiveInt | None = None
    """A large corpus gets a lower `augmentation_factor`, so that an epoch has at most this many draws."""
    kept_learning_rate: float = Field(default=1.0, ge=0)
    """The share of the learning rate for an encoder that comes from another model, and for a language model."""
    halve_every_epochs: PositiveInt | None = None
    cut_at_epochs: tuple[PositiveInt, ...] = ()
    """The learning rate falls to a fifth after each of these."""
    coupled_weight_decay: bool = False
    """Adam with an L2 penalty, in place of AdamW."""
    decay_all_weights: bool = False
    """Weight decay also holds down biases and norms, whose gains would otherwise make up for what it takes."""
    muon: bool = False
    """Where the optimiser is AdamW, the encoder's linear layers learn by Muon."""
    stop_below_learning_rate: PositiveFloat | None = None
    average_checkpoints: PositiveInt = 1
    """The mean of this many last checkpoints is kept instead of the best one, if it validates at least as well."""
    search_num_beams: tuple[PositiveInt, ...] = ()
    search_length_penalty: tuple[float, ...] = Field((1.0,), min_length=1)


class Pretrained(Settings):
    """What a model starts from: a folder or a name on the Hub."""

    image_model: str | None = None
    rgb_model: str | None = None
    flow_model: str | None = None
    language_model: str | None = None


class Card(Settings):
    """What the model card says that the corpus cannot. Languages are ISO 639 codes, such as ase and en."""

    title: str | None = None
    sign_language: str | None = None
    spoken_language: str | None = None
    license: str | None = None
    data: str | None = None
    data_terms: str | None = None


class Generation(Settings):
    num_beams: PositiveInt = 1
    length_penalty: float = 1.0
    max_length: PositiveInt | None = None
    """By default, half as much again as the longest training sentence."""
    no_repeat_ngram_size: NonNegativeInt = 0


@dataclasses.dataclass(frozen=True)
class Recipe:
    config_class: type[PreTrainedConfig]
    model: dict[str, Any]
    pretrained: Pretrained
    inputs: Inputs
    tokenizer: TokenizerSettings
    target: Literal["text", "gloss"] | None
    training: dict[str, Any]
    schedule: Schedule
    generation: Generation
    as_written: dict[str, Any]

    @property
    def recognises(self) -> bool:
        return any(
            model.config_class is self.config_class and model.auto_class == "AutoModelForCTC" for model in MODELS
        )


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.yaml"))


def load_recipe(name: str | os.PathLike, overrides: Mapping[str, Any] | Sequence[str] = ()) -> Recipe:
    """A built-in recipe or a YAML file. An override's key is `section.key`, or the key alone where that is unique."""
    tree = _read(name, Path(), ())
    for key, value in overrides.items() if isinstance(overrides, Mapping) else map(_parse_override, overrides):
        _override(tree, key, value)
    try:
        return _validate(tree)
    except SignscribeError as error:
        raise SignscribeError(f"Recipe {name}: {error}") from None


class _StrictLoader(yaml.SafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {twice[0]} is given twice")
        return super().construct_mapping(node, deep)


def _read(name: Any, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    path = RECIPE_FOLDER / f"{name}.yaml" if name in recipe_names() else folder / str(name)
    if not path.is_file():
        raise SignscribeError(f"{unknown_name('recipe', str(name), recipe_names())} Or name a YAML file.")
    if path.resolve() in children:
        raise SignscribeError(f"{path}: the recipe extends itself.")
    try:
        written = yaml.load(read_text(path), _StrictLoader)
    except yaml.YAMLError as error:
        raise SignscribeError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(written, dict):
        raise SignscribeError(f"{path}: a recipe maps the sections {', '.join(_SECTIONS)} to their settings.")
    parent = written.pop("extends", None)
    tree = _read(parent, path.parent, (*children, path.resolve())) if parent else {name: {} for name in _SECTIONS}
    for key, value in written.items():
        if key not in (*_SECTIONS, "target"):
            raise SignscribeError(f"{path}: {unknown_name('recipe key', str(key), [*_SECTIONS, 'target', 'extends'])}")
        if key != "target" and not isinstance(value or {}, dict):
            raise SignscribeError(f"{path}: {key} must hold settings, one `key: value` on each line.")
        if key == "target":
            tree[key] = value
        else:
            _merge(tree[key], value or {})
    return tree


def _merge(section: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Another kind of input or type of model shares no settings with the one before, so those are dropped."""
    for identity, default in (("kind", "keypoints"), ("model_type", "keypoint_seq2seq")):
        if changes.get(identity, section.get(identity, default)) != section.get(identity, default):
            section.clear()
    section.update(changes)


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    try:
        if equals:
            return key.strip(), yaml.safe_load(value)
    except yaml.YAMLError:
        pass
    raise SignscribeError(f"The override {text!r} must read key=value, as in learning_rate=3e-4 or parts=[body,hands].")


def _override(tree: dict[str, Any], key: str, value: Any) -> None:
    if key == "target":
        tree[key] = value
        return
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    known = _known_keys(tree)
    section, _, name = key.rpartition(".")
    name = _SHORT_NAMES.get(name, name)
    homes = [home for home in _SECTIONS if name in known[home] and section in ("", home)]
    if not homes:
        qualified = [f"{home}.{name}" for home in _SECTIONS for name in known[home]]
        raise unknown_name("recipe key", key, qualified if section else [name.split(".")[1] for name in qualified])
    if len(homes) > 1:
        raise SignscribeError(f"The key {key} is ambiguous. Write {' or '.join(f'{home}.{key}' for home in homes)}.")
    _merge(tree[homes[0]], {name: value})


def _config_class(tree: Mapping[str, Any]) -> type[PreTrainedConfig]:
    ours = {m.config_class.model_type: m.config_class for m in MODELS if m.config_class is not SignEnsembleConfig}
    model_type = str(tree["model"].get("model_type", "keypoint_seq2seq"))
    if model_type not in ours:
        raise unknown_name("model_type", model_type, ours)
    return ours[model_type]


def _known_keys(tree: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For each section, its keys, with their types where no `Settings` class checks them."""
    inherited = {field.name for field in dataclasses.fields(PreTrainedConfig)}
    model = {field.name: field.type for field in dataclasses.fields(_config_class(tree)) if field.name not in inherited}
    inputs = INPUT_KINDS.get(str(tree["inputs"].get("kind", "keypoints")), Inputs)
    known = {
        "model": model | {"model_type": str},
        "training": {field.name: field.type for field in dataclasses.fields(Seq2SeqTrainingArguments)},
        "inputs": dict.fromkeys(inputs.model_fields),
        "pretrained": dict.fromkeys(Pretrained.model_fields),
        "card": dict.fromkeys(Card.model_fields),
        "tokenizer": dict.fromkeys(TokenizerSettings.model_fields),
        "schedule": dict.fromkeys(Schedule.model_fields),
        "generation": dict.fromkeys(Generation.model_fields),
    }
    return {name: {k: v for k, v in keys.items() if k not in _DECIDED.get(name, ())} for name, keys in known.items()}


def _validate(tree: dict[str, Any]) -> Recipe:
    if (kind := str(tree["inputs"].get("kind", "keypoints"))) not in INPUT_KINDS:
        raise unknown_name("kind of input", kind, INPUT_KINDS)
    known = _known_keys(tree)
    for section in _SECTIONS:
        for key, value in tree[section].items():
            if key not in known[section]:
                raise unknown_name(f"{section} key", str(key), known[section])
            if known[section][key] is not None:
                tree[section][key] = _typed(f"{section}.{key}", value, known[section][key])
    if tree.get("target") not in (None, "text", "gloss"):
        raise unknown_name("target", str(tree["target"]), ["text", "gloss"])
    if (_config_class(tree) is SMKDConfig) != (kind == "video"):
        raise SignscribeError("The model smkd reads video, and no other does. For the others, run: extract features")
    own = {SMKDConfig: ("image_model", "rgb_model", "flow_model"), KeypointLMConfig: ("language_model",)}
    if foreign := [k for k, name in tree["pretrained"].items() if name and k not in own.get(_config_class(tree), ())]:
        raise SignscribeError(f"The setting {foreign[0]} is not for the model {_config_class(tree).model_type}.")
    Card.parse(tree["card"])
    schedule = Schedule.parse(tree["schedule"])
    if schedule.metric != "loss" and metric_of(schedule.metric) == schedule.metric == "bleu":
        raise SignscribeError("The metric bleu is ambiguous. Name one of bleu1 to bleu4.")
    return Recipe(
        _config_class(tree),
        {key: value for key, value in tree["model"].items() if key != "model_type"},
        Pretrained.parse(tree["pretrained"]),
        parse_inputs(tree["inputs"]),
        TokenizerSettings.parse(tree["tokenizer"]),
        tree.get("target"),
        tree["training"],
        schedule,
        Generation.parse(tree["generation"]),
        deepcopy(tree),
    )


def _typed(key: str, value: Any, annotation: Any) -> Any:
    """The value as its setting's type. This also mends YAML's reading of 1e-3 as a string."""
    if isinstance(value, dict):
        return {name: _number_if_any(entry) for name, entry in value.items()}
    try:
        typed = TypeAdapter(annotation, config={"arbitrary_types_allowed": True}).validate_python(value)
    except ValidationError as error:
        raise invalid_setting(error, key) from None
    return value if isinstance(value, int) and typed == value else getattr(typed, "value", typed)


def _number_if_any(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value
