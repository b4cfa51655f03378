"""Everything that the app shows for one input."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from signscribe.errors import SignscribeError
from signscribe.keypoints import Keypoints
from signscribe.keypoints.drawing import draw_alone
from signscribe.limits import MAX_RECORDING_SECONDS
from signscribe.pipelines import TRANSLATION_TASK
from signscribe.pipelines.frontend import holds_video
from signscribe.text.subtitles import FORMATS, write_subtitles
from signscribe.video import encode_video

_ALTERNATIVES = 5
_DRAWN_SECONDS = 120


@dataclass
class Findings:
    result: dict[str, Any]
    skeleton: Path | None = None
    attention: Path | None = None
    subtitles: list[Path] = field(default_factory=list)


def examine(pipeline: Any, given: Path | str, folder: Path) -> Findings:
    """Write the files into `folder`. None of them shows the person."""
    inputs, source = pipeline.processor.inputs, given
    if inputs.kind == "keypoints":  # extracted once, for the text, the skeleton and the attention alike
        [blocks] = inputs.open([given], max_seconds=MAX_RECORDING_SECONDS, **pipeline.options()[0])
        source = Keypoints.joined(list(blocks))  # type: ignore[assignment]
    timed = inputs.kind in ("keypoints", "video") or holds_video(given)
    findings = Findings(pipeline(source, return_timestamps=timed, top_k=_ALTERNATIVES))
    if isinstance(source, Keypoints):
        findings.skeleton = folder / "skeleton.mp4"
        encode_video(draw_alone(source.cut(0, _DRAWN_SECONDS)), source.fps, findings.skeleton)
    if findings.result["text"] and pipeline.task == TRANSLATION_TASK:
        with suppress(SignscribeError):  # the model has no attention
            pipeline.attention(source, return_timestamps=timed).save(folder / "attention.png")
            findings.attention = folder / "attention.png"
    for format in FORMATS if findings.result.get("chunks") else ():
        findings.subtitles.append(folder / f"{Path(given).stem}.{format}")
        write_subtitles(findings.result["chunks"], findings.subtitles[-1], media=given)
    return findings
