"""The commands that make, score and publish models."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import signscribe
from signscribe.cli import options as shared
from signscribe.cli.display import print_json, print_scores
from signscribe.outputs import check_free_file, whole_file

Overrides = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")]
CorpusFolder = Annotated[Path, Argument(help="A folder written by prepare.")]


def train(
    recipe: Annotated[str, Argument(help="A recipe's name, such as keypoints, or a YAML file.")],
    corpus: CorpusFolder,
    output: Annotated[Path, Argument(help="Becomes the best checkpoint.")],
    overrides: Overrides = None,
    from_model: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Keep this model's encoder, and rebuild its output layer.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, max=2**32 - 1)] = None,
    landmarker: shared.Landmarker = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
) -> None:
    """Train a model. After an interruption, the same command resumes."""
    with redirect_stdout(sys.stderr):
        results = signscribe.train(recipe, corpus, output, overrides or (), seed, overwrite, landmarker, from_model)
    if json:
        print_json(results)
        return
    _print_validation(results)
    print(f"Wrote {output} ({results['weights']}).")


def evaluate(
    model: shared.Model,
    corpus: CorpusFolder,
    split: str = "test",
    protocol: shared.Protocol = "plain",
    hypotheses: Annotated[Path | None, Option(help="Save the translations here, as id|text lines.")] = None,
    card: Annotated[bool, Option("--card", help="Also write the scores into the model's card.")] = False,
    num_beams: shared.Beams = None,
    batch_size: shared.BatchSize = None,
    recognizer: shared.Recognizer = None,
    landmarker: shared.Landmarker = None,
    overwrite: shared.Overwrite = False,
    json: shared.Json = False,
) -> None:
    """Score a model on a split of a corpus."""
    if hypotheses:
        check_free_file(hypotheses, overwrite)
    options = shared.given(num_beams=num_beams, batch_size=batch_size)
    report = signscribe.evaluate(model, corpus, split, protocol, landmarker, recognizer, card, **options)
    texts = report.pop("hypotheses")
    if hypotheses:
        with whole_file(hypotheses) as scratch:
            scratch.write_text("".join(f"{name}|{text}\n" for name, text in texts.items()), encoding="utf-8")
    (print_json if json else print_scores)(report)


def ensemble(
    models: Annotated[list[str], Argument(help="Two or more models trained on one corpus.")],
    output: Path,
    corpus: Annotated[
        Path | None, Option(help="Choose the beam size and length penalty on its validation split.")
    ] = None,
    overrides: Overrides = None,
    overwrite: shared.Overwrite = False,
) -> None:
    """Save several models as one that averages their logits."""
    results = signscribe.ensemble(models, output, corpus, overwrite, overrides or ())
    _print_validation(results)
    print(f"Wrote {output} ({results['members']} members).")


def compress(
    model: shared.Model,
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


def publish(
    folder: Annotated[Path, Argument(help="A model or a corpus.")],
    repository: Annotated[str, Argument(help="Its name on the Hub, as in my-lab/my-model.")],
    public: Annotated[bool, Option("--public", help="Let everyone see it. By default it is private.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Upload into a repository that already exists.")] = False,
) -> None:
    """Upload a model with its card, or a corpus with its clips, to the Hugging Face Hub."""
    print(f"Published {signscribe.publish(folder, repository, public, overwrite)}")


def _print_validation(results: dict) -> None:
    if scores := results["validation"]:
        print("Validation: " + ", ".join(f"{key} {scores[key]:.2f}" for key in ("accuracy", "bleu4", "chrf", "wer")))
