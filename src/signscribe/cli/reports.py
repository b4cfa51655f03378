"""The commands that describe files and need no model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import signscribe
from signscribe.cli import options as shared
from signscribe.cli.display import print_json, print_scores
from signscribe.keypoints import inspection


def score(
    hypotheses: Annotated[Path, Argument(help="Plain lines, id|text lines, or a .ctm file.")],
    references: Annotated[
        list[Path], Argument(help="Lines, an .stm file, an annotation file or a corpus; or several.")
    ],
    target: Annotated[str | None, Option(help="text or gloss, where the references have both.")] = None,
    protocol: shared.Protocol = "plain",
    split: Annotated[str | None, Option(help="Of a corpus or a manifest; test by default.")] = None,
    baseline: Annotated[
        Path | None, Option(help="Another system's hypotheses, for a paired significance test.")
    ] = None,
    json: shared.Json = False,
) -> None:
    """Score any system's output."""
    (print_json if json else print_scores)(signscribe.score(hypotheses, references, target, protocol, split, baseline))


def inspect(
    source: Annotated[Path, Argument(metavar="INPUT", help="A video, a folder or a keypoint file.")],
    render: Annotated[
        Path | None, Option(help="Draw the skeleton into a video (.mp4, .gif) or a picture (.png).")
    ] = None,
    layout: shared.Layout = None,
    fps: shared.Fps = None,
    aspect: shared.Aspect = None,
    third_channel: shared.ThirdChannel = None,
    face: shared.Face = False,
    landmarker: shared.Landmarker = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
) -> None:
    """Describe an input: its frames, rate and layout, and how often each hand is seen."""
    arrays = shared.given(layout=layout, fps=fps, aspect=aspect, third_channel=third_channel)
    facts = inspection.inspect(source, render, overwrite, landmarker, face, **arrays)
    if json:
        print_json(facts)
        return
    size = f", {facts['width']}×{facts['height']}" if "width" in facts else ""
    print(f"{source}: {facts['frames']} frames at {facts['fps']:.5g} fps ({facts['seconds']:.2f} s){size}")
    if facts["layout"]:
        print(f"layout: {facts['layout'] if ',' not in facts['layout'] else 'its own'} ({facts['points']} points)")
        for part, percent in facts["seen"].items():
            print(f"{part.replace('_', ' ')}: seen in {percent:.0f}% of frames")
    if "warning" in facts:
        print(facts["warning"])
