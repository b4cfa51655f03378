"""The commands that use a model on new input."""

import sys
from json import dumps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from signscribe.cli import options as shared
from signscribe.errors import SignscribeError, require_extra
from signscribe.outputs import check_free_file, whole_file
from signscribe.pipelines import TRANSLATION_TASK, load_pipeline
from signscribe.pipelines.attention import check_picture_name
from signscribe.text.subtitles import FORMATS, format_subtitles

Format = Literal["text", "json", "srt", "vtt", "eaf"]
MinScore = Annotated[float | None, Option(min=0, max=1, help="Give no text that scores below this.")]


def translate(
    model: shared.Model,
    inputs: Annotated[list[str], Argument(help="Videos, folders of frames or OpenPose files, or keypoint files.")],
    format: Annotated[Format | None, Option(help="By default what --output ends in, or text.")] = None,
    output: Annotated[
        Path | None, Option(help="A file to write instead of printing. For the subtitles of several inputs, a folder.")
    ] = None,
    json: shared.Json = False,
    timestamps: Annotated[bool, Option("--timestamps", help="Add timed chunks to the JSON.")] = False,
    segment: Annotated[bool | None, Option(help="Look for several sentences, or read the input as one.")] = None,
    top_k: Annotated[int | None, Option(min=1, help="Add this many alternatives to the JSON.")] = None,
    min_score: MinScore = None,
    attention: Annotated[Path | None, Option(help="Draw the attention map into this picture.")] = None,
    num_beams: shared.Beams = None,
    batch_size: shared.BatchSize = None,
    recognizer: shared.Recognizer = None,
    layout: shared.Layout = None,
    fps: shared.Fps = None,
    aspect: shared.Aspect = None,
    third_channel: shared.ThirdChannel = None,
    landmarker: shared.Landmarker = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Translate or recognise clips and recordings, as a line for each or as subtitles."""
    shared.refuse_unknown_options(inputs)
    suffix = output.suffix.lower()[1:] if output else ""
    kind = "json" if json else format or (suffix if suffix in ("json", *FORMATS) else "text")
    files = _output_files(inputs, kind, output, overwrite)
    if attention:
        check_picture_name(attention, overwrite)
    pipeline = load_pipeline(model, **shared.given(recognizer=recognizer))
    if attention and (len(inputs) > 1 or pipeline.task != TRANSLATION_TASK):
        raise SignscribeError("--attention draws one input's map, and needs a translation model.")
    options = shared.given(num_beams=num_beams, landmarker=landmarker, segment=segment, min_score=min_score)
    options |= shared.given(layout=layout, fps=fps, aspect=aspect, third_channel=third_channel, top_k=top_k)
    found = pipeline(inputs, batch_size, return_timestamps=timestamps or kind in FORMATS, **options)
    results = [{"input": name} | result for name, result in zip(inputs, found, strict=True)]
    for result in results:
        if "warning" in result:
            print(f"{result['input']}: {result['warning']}", file=sys.stderr)
    for file, text in zip(files, _formatted(results, kind), strict=True):
        if file is None:
            print(text, end="")
            continue
        with whole_file(file) as scratch:
            scratch.write_text(text, encoding="utf-8")
    if attention:
        pipeline.attention(inputs[0], **options).save(attention, overwrite)


def serve(
    model: shared.Model,
    port: Annotated[int, Option(min=1, max=65535)] = 7860,
    examples: Annotated[
        list[Path] | None, Option("--example", exists=True, dir_okay=False, help="A clip to offer. Repeat for more.")
    ] = None,
    min_score: MinScore = None,
    recognizer: shared.Recognizer = None,
    landmarker: shared.Landmarker = None,
) -> None:
    """Open a web app for a model, on this machine alone."""
    require_extra("gradio", "app", "The web app")
    from signscribe.app import serve

    options = shared.given(min_score=min_score, recognizer=recognizer, landmarker=landmarker)
    serve(load_pipeline(model, **options), port, examples or [])


def _output_files(inputs: list[str], kind: str, output: Path | None, overwrite: bool) -> list[Path | None]:
    one_each = kind in FORMATS and (len(inputs) > 1 or (output is not None and output.is_dir()))
    if output is None:
        if one_each:
            raise SignscribeError(f"Each input gets its own {kind} file. Name a folder for them with --output.")
        return [None]
    files = [output / f"{Path(name).absolute().stem}.{kind}" for name in inputs] if one_each else [output]
    if len(set(files)) < len(files):
        raise SignscribeError(f"Several inputs have one name, and would be written to one file in {output}.")
    for file in files:
        check_free_file(file, overwrite)
        if any(file.exists() and Path(name).exists() and file.samefile(name) for name in inputs):
            raise SignscribeError(f"{file} is an input, and writing there would lose it. Choose another name.")
    return list(files)


def _formatted(results: list[dict[str, Any]], kind: str) -> list[str]:
    if kind in FORMATS:
        return [format_subtitles(result["chunks"], kind, result["input"]) for result in results]
    if kind == "json":
        return [dumps(results[0] if len(results) == 1 else {"results": results}, ensure_ascii=False) + "\n"]
    return ["".join(f"{result['text']}\n" for result in results)]
