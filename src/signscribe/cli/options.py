"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from signscribe.errors import SignscribeError

Model = Annotated[str, Argument(help="A checkpoint folder, or a model's name on the Hub.")]
Beams = Annotated[int | None, Option(min=1, help="The beam size; by default the model's own.")]
Recognizer = Annotated[str | None, Option(help="A recognition model, to put in front of a model of glosses.")]
BatchSize = Annotated[int | None, Option(min=1, help="Clips at a time. It does not change the results.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier output.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Protocol = Annotated[str, Option(help="plain, phoenix2014, phoenix2014-merged, phoenix2014t, signjoey or keti.")]
Landmarker = Annotated[Path | None, Option(help="A local MediaPipe Holistic model; or set SIGNSCRIBE_LANDMARKER.")]
Face = Annotated[bool, Option("--face", help="Also find the face's points, which takes longer.")]
SkipBad = Annotated[bool, Option("--skip-bad", help="Go on without the clips that are unusable.")]
Shard = Annotated[str | None, Option(metavar="I/N", help="Do the I-th of N shares. The last to end writes the corpus.")]
Workers = Annotated[int | None, Option(min=1, help="Worker processes; by default one for each core.")]

Layout = Annotated[str | None, Option(help="The layout of bare arrays: a name, or point names joined by commas.")]
Fps = Annotated[float | None, Option(help="The frame rate of arrays, OpenPose files and folders of frames.")]
Aspect = Annotated[float | None, Option(help="Width over height, where coordinates are fractions of the picture.")]
ThirdChannel = Annotated[str | None, Option(help="What an array's third channel is: depth or confidence.")]


def refuse_unknown_options(names: Iterable[object]) -> None:
    """Names of clips often begin with a hyphen, so these commands take any word for a path. Not one like --typo."""
    for name in map(str, names):
        if name.startswith("--") and not Path(name).exists():
            raise SignscribeError(f"{name}: no such option, and no such file.")


def given(**options: Any) -> dict[str, Any]:
    """The options that the user has set."""
    return {name: value for name, value in options.items() if value is not None and value is not False and value != []}
