"""The whole path on the built-in corpus."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

import signscribe
from signscribe.cli import options as shared
from signscribe.cli.display import print_scores
from signscribe.corpora.storage import METADATA_FILE
from signscribe.errors import require_extra
from signscribe.outputs import check_free_folder
from signscribe.pipelines.names import MODEL_MARKER

_SHORT_TRAINING = {"num_train_epochs": 4, "augmentation_factor": 6, "batch_size": 32, "mixup": 0, "eval_steps": 0.25}


def demo(
    output: Annotated[Path | None, Option(help="By default runs/demo, or runs/demo-2 if that is taken.")] = None,
    video: Annotated[bool, Option("--video", help="Go from pixels, through a recogniser of RGB and flow.")] = False,
    language: Annotated[str, Option(help="Of the sentences: en or ko.")] = "en",
    overwrite: shared.Overwrite = False,
) -> None:
    """Make a synthetic corpus, train on it, and translate signers that the model has never seen."""
    if output is None:
        name = "video-demo" if video else "demo"
        folders = (Path("runs", name if number == 1 else f"{name}-{number}") for number in count(1))
        output = next(folder for folder in folders if overwrite or not (folder / "model").exists())
    corpus, model = output / "corpus", output / "model"
    check_free_folder(model, overwrite, MODEL_MARKER)
    if video:
        require_extra("cv2", "video", "Optical flow")
    _announce(f"Making a synthetic corpus of invented signs in {corpus}")
    if overwrite or not _is_demo_corpus(corpus, language, video):
        signscribe.prepare("synthetic", None, corpus, language=language, video=video, overwrite=overwrite)
    if video:
        _train_from_pixels(output, overwrite)
    else:
        _announce(f"Training {model}")
        signscribe.train("keypoints", corpus, model, _SHORT_TRAINING, overwrite=overwrite)
    _announce("Translating unseen synthetic signers")
    report = signscribe.evaluate(model, corpus)
    print_scores(report)
    for row in signscribe.Corpus(corpus).split("test", []).select(range(5)):
        print(
            f"signed:      {row['gloss']}\nmeaning:     {row['text']}\ntranslation: {report['hypotheses'][row['id']]}\n"
        )
    print(
        "To use this model in Python:\n\n"
        "import signscribe\n"
        "from datasets import load_dataset\n"
        "from transformers import pipeline\n\n"
        f'translate = pipeline("sign-language-translation", model={str(model)!r})\n'
        f'print(translate(load_dataset({str(corpus)!r}, split="test")[0]))'
    )


def _train_from_pixels(output: Path, overwrite: bool) -> None:
    """The fusion paper's procedure. Steps that an interrupted demo has finished are kept."""
    corpus, recognizer, features = output / "corpus", output / "recognizer", output / "features"
    starts = {"flow_model": output / "flow", "rgb_model": output / "rgb"}
    for folder, title, recipe, overrides in (
        (output / "flow", "on optical flow", "smkd-small", {"streams": "flow"}),
        (output / "rgb", "on RGB", "smkd-small", {}),
        (recognizer, "that fuses the two", "smkd-flow-small", starts),
    ):
        _announce(f"Training a recogniser {title} in {folder}")
        if overwrite or not folder.exists():
            signscribe.train(recipe, corpus, folder, overrides, overwrite=overwrite)
    wer = signscribe.evaluate(recognizer, corpus)["wer"]
    _announce(f"The fused recogniser's WER on unseen synthetic signers is {wer:.2f}. Extracting its features")
    if overwrite or not features.exists():
        signscribe.extract_features(recognizer, corpus, features, overwrite=overwrite)
    _announce(f"Training the translator in {output / 'model'}")
    signscribe.train("stochastic-flow-small", features, output / "model", overwrite=overwrite)


def _announce(step: str) -> None:
    print(step, flush=True)


def _is_demo_corpus(folder: Path, language: str, video: bool) -> bool:
    """Whether an interrupted demo has left its corpus here."""
    if not (folder / METADATA_FILE).exists():
        return False
    corpus = signscribe.Corpus(folder)
    in_english = corpus.split("train", [])[0]["text"].isascii()
    return corpus.metadata["synthetic"] and in_english == (language == "en") and ("video" in corpus.columns) == video
