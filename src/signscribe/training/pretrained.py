"""The weights that a recogniser starts from."""

from typing import Any

from transformers import AutoModel

from signscribe.errors import SignscribeError
from signscribe.models.layers.backbone import copy_weights
from signscribe.models.smkd import SMKDConfig, SMKDForCTC
from signscribe.pipelines import load_pipeline
from signscribe.pipelines.loading import check_model_name
from signscribe.processing import SignProcessor
from signscribe.training.recipe import Pretrained

_SHARED_INPUT_SETTINGS = {"frame_rate", "resize", "crop", "fit", "pixel_statistics", "flow_method"}


def new_recognizer(settings: dict[str, Any], pretrained: Pretrained, processor: SignProcessor) -> SMKDForCTC:
    """A single stream starts from an image model. The fused model starts from the recogniser of each stream."""
    if settings["streams"] == "both":
        return _fused(settings, pretrained, processor)
    if pretrained.rgb_model or pretrained.flow_model:
        raise SignscribeError("rgb_model and flow_model are for the fused recogniser, whose recipe is smkd-flow.")
    backbone = None if settings.get("backbone") else _image_model(pretrained.image_model)
    if backbone is not None:
        described = {k: v for k, v in backbone.config.to_diff_dict().items() if k not in ("id2label", "label2id")}
        settings = settings | {"backbone": described}
    model = SMKDForCTC(SMKDConfig(**settings))
    if backbone is not None:
        copy_weights(backbone, model.streams[settings["streams"]].backbone)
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


def _fused(settings: dict[str, Any], pretrained: Pretrained, processor: SignProcessor) -> SMKDForCTC:
    if not pretrained.flow_model:
        raise SignscribeError(
            "The fused recogniser freezes a flow backbone that is already trained. First run: signscribe train smkd "
            "CORPUS runs/flow --set streams=flow. Then pass --set flow_model=runs/flow."
        )
    flow = _single_stream(pretrained.flow_model, "flow", processor)
    sizes = {key: getattr(flow.model.config, key) for key in ("backbone", "hidden_size", "lstm_layers")}
    model = SMKDForCTC(SMKDConfig(**sizes | settings))
    try:
        copy_weights(flow.model.streams["flow"], model.streams["flow"])
        if pretrained.rgb_model:
            rgb = _single_stream(pretrained.rgb_model, "rgb", processor)
            copy_weights(rgb.model.streams["rgb"], model.streams["rgb"])
            copy_weights(rgb.model.lstm, model.lstm)
            if rgb.tokenizer.get_vocab() == processor.tokenizer.get_vocab():
                copy_weights(rgb.model.classifier, model.classifier)
        elif not settings.get("backbone") and (backbone := _image_model(pretrained.image_model)):
            copy_weights(backbone, model.streams["rgb"].backbone)
    except RuntimeError:
        raise SignscribeError(
            "The fused recogniser and the models that it starts from differ in backbone or size."
        ) from None
    return model


def _single_stream(name: str, stream: str, processor: SignProcessor) -> Any:
    recognizer = load_pipeline(name, device="cpu")
    if getattr(recognizer.model.config, "streams", None) != stream:
        raise SignscribeError(f"{name} is not a recogniser of {stream} alone, which {stream}_model has to be.")
    ours, theirs = (one.inputs.model_dump(include=_SHARED_INPUT_SETTINGS) for one in (processor, recognizer.processor))
    if differing := [f"{key}={value}" for key, value in theirs.items() if value != ours[key]]:
        raise SignscribeError(f"{name} was trained with {', '.join(differing)}. Set the same for this run.")
    return recognizer
