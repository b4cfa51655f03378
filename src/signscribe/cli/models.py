"""The commands that train and use models."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import signscribe
from signscribe.cli import options as shared
from signscribe.cli.display import print_json, print_scores
from signscribe.outputs import check_free_file, whole_file
from signscribe.pipelines import load_pipeline

Model = Annotated[str, Argument(help="A checkpoint folder, or a model's name on the Hub.")]
CorpusFolder = Annotated[Path, Argument(help="A folder written by prepare.")]
Beams = Annotated[int | None, Option(min=1, help="The beam size; by default the model's own.")]
Recognizer = Annotated[str | None, Option(help="A recognition model, to put in front of a model of glosses.")]
BatchSize = Annotated[int | None, Option(min=1, help="Clips at a time. It does not change the results.")]


def train(
    recipe: Annotated[str, Argument(help="A recipe's name, such as keypoints, or a YAML file.")],
    corpus: CorpusFolder,
    output: Annotated[Path, Argument(help="Becomes the best checkpoint.")],
    overrides: Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting.")] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1)] = None,
    landmarker: shared.Landmarker = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
) -> None:
    """Train a model. After an interruption, the same command resumes."""
    with redirect_stdout(sys.stderr):
        results = signscribe.train(recipe, corpus, output, overrides or (), seed, overwrite, landmarker)
    if json:
        print_json(results)
        return
    _print_validation(results)
    print(f"Wrote {output} ({results['weights']}).")


def evaluate(
    model: Model,
    corpus: CorpusFolder,
    split: str = "test",
    protocol: shared.Protocol = "plain",
    hypotheses: Annotated[Path | None, Option(help="Save the translations here, as id|text lines.")] = None,
    num_beams: Beams = None,
    batch_size: BatchSize = None,
    recognizer: Recognizer = None,
    landmarker: shared.Landmarker = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
) -> None:
    """Score a model on a split of a corpus."""
    if hypotheses:
        check_free_file(hypotheses, overwrite)
    options = shared.given(num_beams=num_beams, batch_size=batch_size)
    report = signscribe.evaluate(model, corpus, split, protocol, landmarker, recognizer, **options)
    texts = report.pop("hypotheses")
    if hypotheses:
        with whole_file(hypotheses) as scratch:
            scratch.write_text("".join(f"{name}|{text}\n" for name, text in texts.items()), encoding="utf-8")
    (print_json if json else print_scores)(report)


def translate(
    model: Model,
    inputs: Annotated[list[str], Argument(help="Videos, folders of frames or OpenPose files, or keypoint files.")],
    format: Literal["text", "json"] = "text",
    json: shared.Json = False,
    num_beams: Beams = None,
    batch_size: BatchSize = None,
    recognizer: Recognizer = None,
    layout: shared.Layout = None,
    fps: shared.Fps = None,
    aspect: shared.Aspect = None,
    third_channel: shared.ThirdChannel = None,
    landmarker: shared.Landmarker = None,
) -> None:
    """Translate or recognise clips, and print a line for each."""
    shared.refuse_unknown_options(inputs)
    options = shared.given(num_beams=num_beams, batch_size=batch_size, landmarker=landmarker)
    options |= shared.given(layout=layout, fps=fps, aspect=aspect, third_channel=third_channel)
    results = [
        {"input": name} | result
        for name, result in zip(
            inputs, load_pipeline(model, **shared.given(recognizer=recognizer))(inputs, **options), strict=True
        )
    ]
    for result in results:
        if "warning" in result:
            print(f"{result['input']}: {result['warning']}", file=sys.stderr)
    if json or format == "json":
        print_json(results[0] if len(results) == 1 else {"results": results})
    else:
        print("\n".join(result["text"] for result in results))


def ensemble(
    models: Annotated[list[str], Argument(help="Two or more models trained on one corpus.")],
    output: Path,
    corpus: Annotated[
        Path | None, Option(help="Choose the beam size and length penalty on its validation split.")
    ] = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Save several models as one that averages their logits."""
    results = signscribe.ensemble(models, output, corpus, overwrite)
    _print_validation(results)
    print(f"Wrote {output} ({results['members']} members).")


def compress(
    model: Model,
    output: Path,
    extra_bits: Annotated[int, Option(min=0, max=8, help="Round more finely than the posterior asks for.")] = 0,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
) -> None:
    """Save a Stochastic Transformer with its weights rounded and packed."""
    sizes = signscribe.compress(model, output, extra_bits, overwrite)
    if json:
        print_json(sizes)
    else:
        share = sizes["bytes"] / sizes["fp32_mean_weight_bytes"]
        print(f"Wrote {output}: {sizes['bytes'] / 1e6:.2f} MB, {share:.1%} of the mean weights as 32-bit floats.")


def _print_validation(results: dict) -> None:
    if scores := results["validation"]:
        print("Validation: " + ", ".join(f"{key} {scores[key]:.2f}" for key in ("accuracy", "bleu4", "chrf", "wer")))
