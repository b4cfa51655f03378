"""Examples for a model that came with none, as no model carries its training clips."""

from pathlib import Path
from typing import Any

from signscribe.corpora.synthetic import Take
from signscribe.corpora.synthetic.language import SENTENCES
from signscribe.errors import SignscribeError
from signscribe.keypoints import Keypoints

_UNSEEN_SIGNER = 20


def synthetic_examples(pipeline: Any, folder: Path) -> dict[str, Path | str]:
    """By their labels. Only a model of the synthetic corpus can know what they mean."""
    inputs = pipeline.processor.inputs
    takes = [Take(0, _UNSEEN_SIGNER, n, SENTENCES[7 * n].glosses, inputs.kind != "keypoints") for n in range(3)]
    examples: dict[str, Path | str] = {}
    if inputs.kind == "keypoints":
        clips = [take()["keypoints"] for take in takes]
        try:
            inputs.check_layout(clips[0].layout, "")
        except SignscribeError:
            return {}
        paused = [part for clip in clips for part in (clip, clip[[-1] * round(1.2 * clip.fps)])]
        for label, clip in {"one sentence": clips[0], "three sentences": Keypoints.joined(paused)}.items():
            examples[f"synthetic signer, {label}"] = path = folder / f"synthetic-{label.replace(' ', '-')}.npz"
            clip.save(path)
    elif inputs.kind == "video" or pipeline.frontend:
        for number, take in enumerate(takes, 1):
            examples[f"synthetic signer, sentence {number}"] = path = folder / f"synthetic-{number}.mp4"
            path.write_bytes(take()["video"].source)
    elif inputs.kind == "glosses":
        examples[inputs.example] = inputs.example
    return examples
