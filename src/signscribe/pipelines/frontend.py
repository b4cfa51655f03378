"""What turns video into the input of a translator that reads features or glosses."""

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import AutoConfig, AutoModel, AutoModelForCTC, AutoProcessor
from transformers.utils import cached_file

from signscribe.errors import SetupError
from signscribe.models.smkd import SMKDConfig
from signscribe.pipelines.frames import NOTHING_MOVES, backbone_features, stream_features
from signscribe.pipelines.recognition import SignRecognitionPipeline
from signscribe.processing.video_inputs import VideoInputs
from signscribe.video import VIDEO_SUFFIXES, Video

FRONTEND_FOLDER = "frontend"
_SETTINGS_FILE = "video_inputs.json"


@dataclass(frozen=True, eq=False)
class Frontend:
    """A recogniser with its processor, or a plain image backbone. A translator carries it in its folder `frontend`."""

    model: Any
    inputs: VideoInputs
    processor: Any = None

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike, subfolder: str = "") -> "Frontend":
        try:
            if isinstance(AutoConfig.from_pretrained(name, subfolder=subfolder), SMKDConfig):
                processor = AutoProcessor.from_pretrained(name, subfolder=subfolder)
                return cls(AutoModelForCTC.from_pretrained(name, subfolder=subfolder), processor.inputs, processor)
            model = AutoModel.from_pretrained(name, subfolder=subfolder)
        except (OSError, ValueError, SafetensorError) as error:
            reason = str(error).strip().splitlines()[0]
            raise SetupError(f"{name}: neither a recogniser nor an image model of transformers. {reason}") from error
        if model.main_input_name != "pixel_values":
            raise SetupError(f"{name}: a {model.config.model_type} model does not read pictures.")
        # Ko et al., Table 9: an ImageNet network on the centre of each frame.
        centre = {"resize": 224, "crop": 224, "fit": "crop", "pixel_statistics": "imagenet"}
        saved = _find(name, _SETTINGS_FILE, subfolder)
        return cls(model, VideoInputs.parse(json.loads(Path(saved).read_bytes()) if saved else centre))

    @classmethod
    def carried_by(cls, translator: str) -> "Frontend | None":
        if translator and _find(translator, "config.json", FRONTEND_FOLDER):
            return cls.from_pretrained(translator, FRONTEND_FOLDER)
        return None

    def save_pretrained(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        if self.processor is None:
            (folder / _SETTINGS_FILE).write_text(self.inputs.model_dump_json(indent=1))
        else:
            self.processor.save_pretrained(folder)

    @property
    def columns(self) -> tuple[str, ...]:
        return ("features", "flow_features")[: 1 + (self.inputs.streams == "both")]

    def features(self, source: Any, **options: Any) -> dict[str, Any]:
        """A row with a recogniser's temporal features, or with a backbone's features of each frame."""
        if self.processor is None:
            found, moves = backbone_features({"rgb": self.model}, self.inputs, source, **options)
        else:
            found, moves = stream_features(self.model, self.inputs, source, **options)
        arrays = (values.flatten(0, -2).float().cpu().numpy() for values in found.values())
        return dict(zip(self.columns, arrays, strict=True)) | ({} if moves else {"warning": NOTHING_MOVES})

    def glosses(self, source: Any, **options: Any) -> dict[str, Any]:
        """A row with the recognised glosses."""
        result = SignRecognitionPipeline(self.model, processor=self.processor, device=self.model.device)(
            source, **options
        )
        return {"gloss": result.pop("text"), **result}


def copy_frontend(source: Path, target: Path) -> None:
    """From one corpus or checkpoint to another, if there is one."""
    if (source / FRONTEND_FOLDER).is_dir():
        shutil.copytree(source / FRONTEND_FOLDER, target / FRONTEND_FOLDER)


def holds_video(source: Any) -> bool:
    """Whether this is for the front end, as opposed to features or a string of glosses."""
    if isinstance(source, Mapping):
        return source.get("video") is not None
    if isinstance(source, str | os.PathLike):
        text = os.fspath(source)
        # HOME may be both a gloss and a folder, so a string has to look like a path.
        is_folder = (not isinstance(source, str) or os.sep in text or not text.isupper()) and os.path.isdir(text)  # noqa: PTH112
        return is_folder or Path(text).suffix.lower() in VIDEO_SUFFIXES
    return isinstance(source, Video) or getattr(source, "ndim", None) == 4


def _find(name: str | os.PathLike, file: str, subfolder: str) -> str | None:
    return cached_file(str(name), file, subfolder=subfolder, _raise_exceptions_for_missing_entries=False)
