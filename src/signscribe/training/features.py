"""`extract features`: a corpus of video through a recogniser or an image model."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from signscribe.corpora import Corpus
from signscribe.corpora.clips import ClipReader
from signscribe.corpora.extraction import StoredVideo, video_annotations
from signscribe.corpora.writing import write_corpus
from signscribe.keypoints import ArrayFormat
from signscribe.labels import FRAMES_PER_STEP
from signscribe.pipelines.frontend import FRONTEND_FOLDER, Frontend
from signscribe.pipelines.names import check_model_name


@dataclass(frozen=True)
class _Features:
    video: StoredVideo
    weights: str
    frontend: Frontend = field(repr=False)

    def __call__(self) -> dict[str, Any]:
        return self.frontend.features(self.video())


def extract_features(
    model: str | os.PathLike, corpus: str | os.PathLike, output: str | os.PathLike, **options: Any
) -> dict[str, Any] | None:
    """Write a corpus of features that also holds `model`, so that a translator trained on it can take video.

    `options` are `skip_bad`, `shard` and `overwrite`.
    """
    data = Corpus(corpus)
    check_model_name(model)
    frontend = Frontend.from_pretrained(model)
    weights = hashlib.sha1(frontend.inputs.model_dump_json().encode())
    for tensor in frontend.model.state_dict().values():
        weights.update(tensor.float().numpy().tobytes())
    frontend.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    annotations = video_annotations(data, Path(output), lambda video: _Features(video, weights.hexdigest(), frontend))
    annotations.attach = lambda folder: frontend.save_pretrained(folder / FRONTEND_FOLDER)
    rate = frontend.inputs.frame_rate / (1 if frontend.processor is None else FRAMES_PER_STEP)
    reader = ClipReader(frontend.columns, ArrayFormat(fps=rate))
    return write_corpus(annotations, reader, Path(output), workers=1, **options)  # torch already uses every core
