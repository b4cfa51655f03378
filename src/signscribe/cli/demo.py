"""The whole path on the built-in corpus."""

from itertools import count
from pathlib import Path
from typing import Annotated

from typer import Option

import signscribe
from signscribe.cli import options as shared
from signscribe.cli.display import print_scores
from signscribe.corpora.storage import METADATA_FILE
from signscribe.outputs import check_free_folder

_SHORT_TRAINING = {"num_train_epochs": 5, "eval_steps": 0.25}


def demo(
    output: Annotated[Path | None, Option(help="By default runs/demo, or runs/demo-2 if that is taken.")] = None,
    language: Annotated[str, Option(help="Of the sentences: en or ko.")] = "en",
    overwrite: shared.Overwrite = False,
) -> None:
    """Make a synthetic corpus, train on it, and translate signers that the model has never seen."""
    if output is None:
        folders = (Path("runs", "demo" if number == 1 else f"demo-{number}") for number in count(1))
        output = next(folder for folder in folders if overwrite or not (folder / "model").exists())
    corpus, model = output / "corpus", output / "model"
    check_free_folder(model, overwrite, "processor_config.json")
    print(f"1/3 Making a synthetic corpus of invented signs in {corpus}", flush=True)
    if overwrite or not _is_demo_corpus(corpus, language):
        signscribe.prepare("synthetic", None, corpus, language=language, overwrite=overwrite)
    print(f"2/3 Training {model}", flush=True)
    signscribe.train("keypoints", corpus, model, _SHORT_TRAINING, overwrite=overwrite)
    print("3/3 Translating unseen synthetic signers\n", flush=True)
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


def _is_demo_corpus(folder: Path, language: str) -> bool:
    """Whether an interrupted demo has left its corpus here."""
    if not (folder / METADATA_FILE).exists():
        return False
    corpus = signscribe.Corpus(folder)
    return corpus.metadata["synthetic"] and corpus.split("train", [])[0]["text"].isascii() == (language == "en")
