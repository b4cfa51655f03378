"""The app's page. Sentences go only into boxes and tables that show them as text."""

import html
import re
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gradio as gr
import numpy as np

from signscribe.app.findings import Findings, examine
from signscribe.errors import SignscribeError
from signscribe.keypoints.drawing import draw_over

_SWEEP_SECONDS, _KEEP_SECONDS = 60, 600
_CAPTION_LINES = 12
_BUTTONS: Any = ["download"]  # and not the one that shares
_TRUE_PICTURE = gr.WebcamOptions(mirror=False)


def page(pipeline: Any, folder: Path, examples: Mapping[str, Path | str]) -> gr.Blocks:
    with gr.Blocks(analytics_enabled=False, title="signscribe", delete_cache=(_SWEEP_SECONDS, _KEEP_SECONDS)) as app:
        gr.Markdown(
            "# signscribe\nClips stay on this machine, and are deleted once they have been read. "
            "The model knows only the signs that it was trained on, and is no substitute for an interpreter."
        )
        with gr.Tab("Clip"):
            _clip_tab(pipeline, folder, examples)
        if pipeline.processor.inputs.kind == "keypoints":
            with gr.Tab("Live"):
                _live_tab(pipeline)
    return app


def _clip_tab(pipeline: Any, folder: Path, examples: Mapping[str, Path | str]) -> None:
    kind = pipeline.processor.inputs.kind
    takes_video = kind in ("keypoints", "video") or bool(pipeline.frontend)
    with gr.Row():
        with gr.Column() as left:
            # With the sound kept, Gradio hands the file over as it is and needs no FFmpeg.
            video = gr.Video(
                label="Video", include_audio=True, webcam_options=_TRUE_PICTURE, visible=takes_video, elem_id="video"
            )
            file = gr.File(
                label=f"File of {kind}", height=120, visible=kind in ("keypoints", "features"), elem_id="file"
            )
            typed = gr.Textbox(label="Glosses", visible=kind == "glosses")
            button = gr.Button("Translate", variant="primary")
        with gr.Column():
            shown = [
                gr.Textbox(label="Translation", interactive=False, elem_id="translation"),
                gr.Textbox(label="Confidence", interactive=False, elem_id="confidence"),
                _table("Alternatives", {"text": 75, "score": 25}),
                _table("Segments", {"start": 15, "end": 15, "text": 55, "score": 15}),
                gr.File(label="Subtitles", file_count="multiple", interactive=False, elem_id="subtitles"),
            ]
    with left:
        examples_place = gr.Column()
        shown.append(
            gr.Video(label="Skeleton", interactive=False, autoplay=True, loop=True, height=360, buttons=_BUTTONS)
        )
    shown.append(gr.Image(label="Attention in the first sentence", interactive=False, height=640, buttons=_BUTTONS))
    calibrated = bool(pipeline.model.config.calibration)

    def show(source: Path | str) -> list[Any]:
        with _as_message():
            return _values(examine(pipeline, source, Path(tempfile.mkdtemp(dir=folder))), calibrated)

    def show_upload(video: str | None, file: str | None, typed: str) -> list[Any]:
        uploads = [Path(path) for path in (video, file) if path]
        try:
            if len(uploads) + bool(typed) != 1:
                raise gr.Error("Give one input to translate.", print_exception=False)
            return show(uploads[0] if uploads else typed)
        finally:
            for upload in uploads:
                if upload.resolve().is_relative_to(folder.resolve()):
                    upload.unlink(missing_ok=True)

    button.click(show_upload, [video, file, typed], shown).then(lambda: (None, None), None, [video, file])
    if examples:
        with examples_place:
            name = gr.Textbox(visible=False)
            labels = [[label] for label in examples]
            gr.Examples(labels, name, shown, lambda label: show(examples[label]), False, run_on_click=True)


def _live_tab(pipeline: Any) -> None:
    with gr.Row():
        camera = gr.Image(
            label="Camera", sources=["webcam"], streaming=True, webcam_options=_TRUE_PICTURE, elem_id="camera"
        )
        skeleton = gr.Image(label="Skeleton", interactive=False, buttons=[], elem_id="live-skeleton")
    captions = gr.Textbox(label="A sentence appears when you pause", lines=6, interactive=False, elem_id="captions")
    visit = gr.State(dict, delete_callback=lambda state: state and state["stream"].close())

    def caption(picture: np.ndarray | None, state: dict[str, Any]) -> tuple[Any, Any]:
        if picture is None:
            return gr.skip(), gr.skip()
        if not state:
            state.update(stream=pipeline.stream(), lines=[])
        with _as_message():
            sentences = state["stream"].push(picture, time.monotonic())
        state["lines"] = [*state["lines"], *(f"{s['text']} ({s['score']:.0%})" for s in sentences)][-_CAPTION_LINES:]
        drawn = next(draw_over(state["stream"].latest[-1:], [np.full_like(picture, 24)]))
        return drawn, "\n".join(state["lines"])

    every = 1 / pipeline.processor.inputs.extraction_fps
    camera.stream(caption, [camera, visit], [skeleton, captions], stream_every=every, concurrency_limit=None)


def _table(label: str, widths: dict[str, int]) -> gr.Dataframe:
    return gr.Dataframe(
        label=label,
        headers=list(widths),
        column_widths=[f"{width}%" for width in widths.values()],
        datatype="str",
        latex_delimiters=[],
        wrap=True,
        interactive=False,
        elem_id=label,
    )


def _values(findings: Findings, calibrated: bool) -> list[Any]:
    result, chunks = findings.result, findings.result.get("chunks", [])
    confidence = f"{result['score']:.0%}{'' if calibrated else ' (not calibrated)'}" if result["text"] else ""
    return [
        result["text"],
        " ".join(filter(None, (confidence, result.get("warning")))),
        [[other["text"], f"{other['score']:.0%}"] for other in result["alternatives"]],
        [[*(f"{end:.2f} s" for end in one["timestamp"]), one["text"], f"{one['score']:.0%}"] for one in chunks],
        [str(path) for path in findings.subtitles] or None,
        findings.skeleton,
        findings.attention,
    ]


@contextmanager
def _as_message() -> Iterator[None]:
    """An upload is named as the visitor knows it, without the app's folder."""
    try:
        yield
    except SignscribeError as error:
        raise gr.Error(
            html.escape(re.sub(r"\S*signscribe-\w+/\w+/", "", str(error))), duration=None, print_exception=False
        ) from None
