"""The weights that a new model starts from: an image model, single streams, or a language model."""

import sys
from typing import Any

from transformers import AutoModel, AutoModelForSeq2SeqLM, AutoTokenizer

from signscribe.errors import SignscribeError
from signscribe.models.base import described
from signscribe.models.keypoint_lm import KeypointLMForConditionalGeneration
from signscribe.models.layers.backbone import copy_weights
from signscribe.models.smkd import SMKDConfig, SMKDForCTC
from signscribe.pipelines import load_pipeline
from signscribe.pipelines.names import check_model_name
from signscribe.processing import SignProcessor
from signscribe.training.recipe import Pretrained

SHARED_INPUT_SETTINGS = {"frame_rate", "resize", "crop", "fit", "pixel_statistics", "flow_method"}


def new_recognizer(settings: dict[str, Any], pretrained: Pretrained, processor: SignProcessor) -> SMKDForCTC:
    """Each stream starts from its own recogniser where one is named, and otherwise from the image model."""
    streams = ["rgb", "flow"] if settings["streams"] == "both" else [settings["streams"]]
    named = {"rgb": pretrained.rgb_model, "flow": pretrained.flow_model}
    starts = {stream: _single_stream(name, stream, processor) for stream, name in named.items() if name}
    if unused := starts.keys() - streams:
        raise SignscribeError(f"{unused.pop()}_model does not apply to a recogniser of {streams[0]} alone.")
    needs_image_model = len(starts) < len(streams) and not settings.get("backbone")
    image_model = _load(AutoModel, pretrained, "image_model") if needs_image_model and pretrained.image_model else None
    inherited: dict[str, Any] = {}
    if image_model is not None:
        inherited["backbone"] = described(image_model.config)
    for start in starts.values():
        inherited |= {key: getattr(start.model.config, key) for key in ("backbone", "hidden_size", "lstm_layers")}
    if len(streams) == 2 and "flow" not in starts:
        inherited["freeze_flow_backbone"] = False
        print(
            "There is no flow_model to freeze, as the paper does, so the flow backbone is trained too.", file=sys.stderr
        )
    model = SMKDForCTC(SMKDConfig(**inherited | settings))
    try:
        for stream in streams:
            if stream in starts:
                copy_weights(starts[stream].model.streams[stream], model.streams[stream])
            elif image_model is not None:
                copy_weights(image_model, model.streams[stream].backbone)
        if (main := starts.get(streams[0])) is not None:
            copy_weights(main.model.lstm, model.lstm)
            if main.tokenizer.get_vocab() == processor.tokenizer.get_vocab():
                copy_weights(main.model.classifier, model.classifier)
    except RuntimeError:
        raise SignscribeError("The recogniser and the models that it starts from differ in backbone or size.") from None
    return model


def language_model(pretrained: Pretrained) -> Any:
    model = _load(AutoModelForSeq2SeqLM, pretrained, "language_model")
    return model.language_model if isinstance(model, KeypointLMForConditionalGeneration) else model


def language_tokenizer(pretrained: Pretrained, texts: list[str]) -> Any:
    """The language model's own, if it can write the corpus's sentences."""
    tokenizer = _load(AutoTokenizer, pretrained, "language_model")
    characters = sorted(set("".join(texts)))
    spelt = zip(characters, tokenizer(text_target=characters)["input_ids"], strict=True)
    unknown = {character for character, ids in spelt if tokenizer.unk_token_id in ids}
    if unwritable := [text for text in texts if not unknown.isdisjoint(text)]:
        raise SignscribeError(
            f"The language model {pretrained.language_model} cannot write {' '.join(sorted(unknown)[:12])}, which "
            f"{len(unwritable)} of {len(texts)} sentences hold. Set language_model to one that can, such as "
            "google/mt5-small or google/byt5-small."
        )
    return tokenizer


def _load(auto_class: Any, pretrained: Pretrained, setting: str) -> Any:
    if not (name := getattr(pretrained, setting)):
        raise SignscribeError(f"This recipe needs the setting {setting}: a folder, or a name on the Hub.")
    check_model_name(name)
    try:
        return auto_class.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cure = ", or to null for random weights" if setting == "image_model" else " with an encoder-decoder"
        raise SignscribeError(
            f"The {setting.replace('_', ' ')} {name} cannot be loaded ({str(error).splitlines()[0]}). "
            f"Set {setting} to a local folder{cure}."
        ) from None


def _single_stream(name: str, stream: str, processor: SignProcessor) -> Any:
    recognizer = load_pipeline(name, device="cpu")
    if getattr(recognizer.model.config, "streams", None) != stream:
        raise SignscribeError(f"{name} is not a recogniser of {stream} alone, which {stream}_model has to be.")
    ours, theirs = (one.inputs.model_dump(include=SHARED_INPUT_SETTINGS) for one in (processor, recognizer.processor))
    if differing := [f"{key}={value}" for key, value in theirs.items() if value != ours[key]]:
        raise SignscribeError(f"{name} was trained with {', '.join(differing)}. Set the same for this run.")
    return recognizer
