"""The weights that a recogniser starts from."""

import sys
from typing import Any

from transformers import AutoModel

from signscribe.errors import SignscribeError
from signscribe.models.layers.backbone import copy_weights
from signscribe.models.smkd import SMKDConfig, SMKDForCTC
from signscribe.pipelines import load_pipeline
from signscribe.pipelines.names import check_model_name
from signscribe.processing import SignProcessor
from signscribe.training.recipe import Pretrained

_SHARED_INPUT_SETTINGS = {"frame_rate", "resize", "crop", "fit", "pixel_statistics", "flow_method"}


def new_recognizer(settings: dict[str, Any], pretrained: Pretrained, processor: SignProcessor) -> SMKDForCTC:
    """Each stream starts from its own recogniser where one is named, and otherwise from the image model."""
    streams = ["rgb", "flow"] if settings["streams"] == "both" else [settings["streams"]]
    named = {"rgb": pretrained.rgb_model, "flow": pretrained.flow_model}
    starts = {stream: _single_stream(name, stream, processor) for stream, name in named.items() if name}
    if unused := starts.keys() - streams:
        raise SignscribeError(f"{unused.pop()}_model does not apply to a recogniser of {streams[0]} alone.")
    needs_image_model = len(starts) < len(streams) and not settings.get("backbone")
    image_model = _image_model(pretrained.image_model) if needs_image_model else None
    inherited: dict[str, Any] = {}
    if image_model is not None:
        described = image_model.config.to_diff_dict()
        inherited["backbone"] = {key: value for key, value in described.items() if key not in ("id2label", "label2id")}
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


def _image_model(name: str | None) -> Any:
    if name is None:
        return None
    check_model_name(name)
    try:
        return AutoModel.from_pretrained(name)
    except OSError as error:
        raise SignscribeError(
            f"The image model {name} cannot be loaded ({str(error).splitlines()[0]}). "
            "Set image_model to a local folder, or to null for random weights."
        ) from None


def _single_stream(name: str, stream: str, processor: SignProcessor) -> Any:
    recognizer = load_pipeline(name, device="cpu")
    if getattr(recognizer.model.config, "streams", None) != stream:
        raise SignscribeError(f"{name} is not a recogniser of {stream} alone, which {stream}_model has to be.")
    ours, theirs = (one.inputs.model_dump(include=_SHARED_INPUT_SETTINGS) for one in (processor, recognizer.processor))
    if differing := [f"{key}={value}" for key, value in theirs.items() if value != ours[key]]:
        raise SignscribeError(f"{name} was trained with {', '.join(differing)}. Set the same for this run.")
    return recognizer
