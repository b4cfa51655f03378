"""The commands that make corpora and keypoints."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import signscribe
from signscribe import corpora
from signscribe.cli import options as shared
from signscribe.cli.display import print_summary
from signscribe.corpora.extraction import extract_corpus, extract_flow
from signscribe.corpora.storage import METADATA_FILE
from signscribe.errors import SignscribeError
from signscribe.keypoints.extraction import DEFAULT_FPS, KeypointExtractor
from signscribe.keypoints.files import extract_to_files
from signscribe.processing.video_inputs import VideoInputs

extract = Typer(help="The slow steps for each video. They resume where they stopped.", no_args_is_help=True)


def _of(kind: str, text: str, *names: str) -> Any:
    return Option(*names, help=text, rich_help_panel=f"For {kind}", show_default=False)


def prepare(
    kind: Annotated[str, Argument(help=", ".join(corpora.KINDS))],
    paths: Annotated[list[Path], Argument(metavar="SOURCE OUT", help="The synthetic corpus needs only OUT.")],
    text_only: Annotated[bool, Option("--text-only", help="Take the annotations alone.")] = False,
    layout: shared.Layout = None,
    fps: shared.Fps = None,
    aspect: shared.Aspect = None,
    third_channel: shared.ThirdChannel = None,
    keypoints: Annotated[
        bool, Option("--keypoints", help="Store the videos' keypoints instead of the videos.")
    ] = False,
    face: shared.Face = False,
    landmarker: shared.Landmarker = None,
    split_by: Annotated[str | None, Option(help="For data without splits: signer, clip or none.")] = None,
    skip_bad: shared.SkipBad = False,
    shard: shared.Shard = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
    encoding: Annotated[str | None, _of("manifest", "The text encoding, such as cp1251.")] = None,
    features: Annotated[bool, _of("manifest", "The files are arrays of (frames, features).", "--features")] = False,
    items: Annotated[str | None, _of("keti and aihub", "KETI's words, sentences or both (the default).")] = None,
    views: Annotated[list[str] | None, _of("keti and aihub", "Such as front or left,right; by default all.")] = None,
    responders: Annotated[bool, _of("keti and aihub", "Also take KETI's responder clips.", "--responders")] = False,
    test_signers: Annotated[list[str] | None, _of("keti and aihub", "KETI's signer IDs, such as 9,10.")] = None,
    gksl: Annotated[Path | None, _of("keti and aihub", "GKSL3k_original.csv, for glosses and paraphrases.")] = None,
    media: Annotated[Path | None, _of("keti and elan", "The folder of the recordings, if they lie elsewhere.")] = None,
    tier: Annotated[str | None, _of("elan", "The tier of sentences.")] = None,
    gloss_tiers: Annotated[list[str] | None, _of("elan", "A tier of glosses; may be repeated.", "--gloss-tier")] = None,
    join: Annotated[list[Path] | None, _of("signjoey", "Further files, joined along the feature axis.")] = None,
    flow: Annotated[Path | None, _of("signjoey", "Files with the same clips' flow features.")] = None,
    seed: Annotated[int | None, _of("synthetic", "Gives other signers and takes.")] = None,
    language: Annotated[str | None, _of("synthetic", "en (the default) or ko.")] = None,
    video: Annotated[bool, _of("synthetic", "Draw the signers as small videos.", "--video")] = False,
    clips: Annotated[int | None, _of("synthetic", "How many clips; 1200 by default.")] = None,
) -> None:
    """Check the clips, and write them as a corpus."""
    chosen = shared.given(**{name: value for name, value in locals().items() if name not in ("kind", "paths", "json")})
    if len(paths) > 2:
        raise SignscribeError(f"prepare takes one source and one output folder, not {len(paths)} paths.")
    summary = corpora.prepare(kind, paths[0] if len(paths) == 2 else None, paths[-1], **chosen)
    print_summary(summary, paths[-1], json)


@extract.command(context_settings={"ignore_unknown_options": True})
def keypoints(
    sources: Annotated[list[Path], Argument(help="A corpus of video; or videos, and folders of videos or frames.")],
    output: Annotated[Path, Argument(help="The new corpus; or a folder for .npz files, or one such file.")],
    fps: Annotated[float, Option(help="How many frames of each second to look at.")] = DEFAULT_FPS,
    face: shared.Face = False,
    landmarker: shared.Landmarker = None,
    skip_bad: shared.SkipBad = False,
    shard: shared.Shard = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Find the signer's keypoints in video, on this machine."""
    shared.refuse_unknown_options([*sources, output])
    extractor = KeypointExtractor.create(landmarker, fps, face)
    if len(sources) == 1 and (sources[0] / METADATA_FILE).exists():
        options = {"skip_bad": skip_bad, "overwrite": overwrite, "shard": shard, "workers": workers}
        print_summary(extract_corpus(corpora.Corpus(sources[0]), extractor, output, **options), output)
    elif shard:
        raise SignscribeError("--shard applies to a corpus. Make one with signscribe prepare, or divide the files.")
    else:
        for line in extract_to_files(sources, output, extractor, skip_bad, overwrite, workers):
            print(line)


@extract.command()
def flow(
    corpus: Annotated[Path, Argument(help="A corpus of video.")],
    output: Annotated[Path, Argument(help="The same corpus, with the flow beside each video.")],
    frame_rate: Annotated[float | None, Option(help="As in the recipe; 25 by default.")] = None,
    resize: Annotated[int | None, Option(help="As in the recipe; 256 by default.")] = None,
    fit: Annotated[str | None, Option(help="As in the recipe: stretch or crop.")] = None,
    flow_method: Annotated[str | None, Option(help="As in the recipe: dis or farneback.")] = None,
    skip_bad: shared.SkipBad = False,
    shard: shared.Shard = None,
    workers: shared.Workers = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Compute optical flow once, so that training need not in every epoch."""
    settings = shared.given(frame_rate=frame_rate, resize=resize, fit=fit, flow_method=flow_method)
    reader = VideoInputs.parse(settings | {"streams": "flow", "crop": 16}).reader
    options = {"skip_bad": skip_bad, "overwrite": overwrite, "shard": shard, "workers": workers}
    print_summary(extract_flow(corpora.Corpus(corpus), reader, output, **options), output)


@extract.command()
def features(
    model: Annotated[str, Argument(help="A recogniser, or an image model such as microsoft/resnet-50.")],
    corpus: Annotated[Path, Argument(help="A corpus of video.")],
    output: Annotated[Path, Argument(help="The corpus of features.")],
    skip_bad: shared.SkipBad = False,
    shard: shared.Shard = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Turn a corpus of video into features. A translator trained on them can take video."""
    summary = signscribe.extract_features(model, corpus, output, skip_bad=skip_bad, shard=shard, overwrite=overwrite)
    print_summary(summary, output)
