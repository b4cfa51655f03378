"""Prints each speed target beside what is measured, on a machine that is otherwise idle.

    scripts/run pip install --no-deps flashlight-text pyctcdecode pygtrie
    scripts/run python scripts/benchmarks/speed.py [--only NAME ...] [--videos VIDEO ...]

Videos add the extraction of keypoints. All other inputs are synthetic.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import peers
import sacrebleu
import torch
from peers import BATCH, FEATURES, FRAMES, TOKENS, VOCABULARY
from pose_format.utils.openpose import load_openpose_directory
from rapidfuzz.distance import Levenshtein
from timing import Cost, in_turn
from transformers import Seq2SeqTrainingArguments, pipeline

import signscribe
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.models.layers.ctc import beam_search
from signscribe.training.arguments import has_fast_bfloat16
from signscribe.training.building import build
from signscribe.training.recipe import load_recipe
from signscribe.workers import parallel_map


@dataclass(frozen=True)
class Row:
    """`target` is the most that our time may be, as a multiple of the other's."""

    work: str
    ours: Cost
    beside: str
    theirs: Cost
    target: float

    def __str__(self) -> str:
        ratio = self.ours.seconds / self.theirs.seconds
        times = f"{self.ours.seconds:.3g} | {self.beside} | {self.theirs.seconds:.3g}"
        verdict = f"{ratio:.2f} | {self.target:.2f}{'' if ratio <= self.target else ', missed'}"
        return f"| {self.work} | {times} | {verdict} | {self.ours.megabytes:,.0f} |"


def models(folder: Path) -> Iterator[Row]:
    """On a GPU if there is one. The yardstick stays on the processor."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    features = torch.randn(BATCH, FRAMES, FEATURES, device=device)
    labels = torch.randint(4, VOCABULARY, (BATCH, TOKENS), device=device)
    frames = torch.randn(1, FRAMES, 3, 224, 224, device=device)
    config = signscribe.StochasticTransformerConfig(vocab_size=VOCABULARY)
    model = signscribe.StochasticTransformerForConditionalGeneration(config).to(device)
    recognizer = signscribe.SMKDForCTC(signscribe.SMKDConfig(vocab_size=1296)).to(device).eval()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)

    def step() -> None:
        model.train()(features, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    def search(beams: int) -> None:
        model.eval().generate(features, min_length=21, max_length=21, num_beams=beams)

    def timed(function, bf16: bool) -> None:
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            function()
        if device == "cuda":
            torch.cuda.synchronize()

    work = {
        "Stochastic Transformer, training step": (step, 1.15, 0.6),
        "Stochastic Transformer, greedy search": (partial(search, 1), 1.25, 0.65),
        "Stochastic Transformer, beam search of 5": (partial(search, 5), 2.2, 1.2),
        "SMKD, forward pass": (torch.inference_mode()(lambda: recognizer(frames)), 1.35, 0.5),
    }
    for bf16 in (False, True)[: 1 + has_fast_bfloat16()]:
        unit, *costs = in_turn(peers.yardstick(), *(partial(timed, one[0], bf16) for one in work.values()))
        for (name, (_, *targets)), ours in zip(work.items(), costs, strict=True):
            yield Row(name + ", bf16" * bf16, ours, "the yardstick", unit, targets[bf16])


def extraction(videos: list[Path], folder: Path) -> Iterator[Row]:
    extractor, found = KeypointExtractor.create(), {}
    jobs = [(path, extractor.landmarker) for path in videos]

    def together() -> None:
        clips = list(extractor.extract_all(videos))
        found["ours"] = np.concatenate(
            [clip.seen(hand) for clip in clips for hand in ("left_hand", "right_hand")]
        ).mean()

    def peer() -> None:
        hands, frames = np.sum(list(parallel_map(peers.holistic_on_every_frame, jobs, pool="peer", workers=1)), axis=0)
        found["peer"] = hands / frames / 2

    alone, shared, theirs = in_turn(lambda: [extractor(path) for path in videos], together, peer, repeats=1)
    beside = f"Holistic on every frame (hands in {found['peer']:.0%})"
    yield Row(
        f"keypoints of {len(videos)} videos, one at a time (hands in {found['ours']:.0%})",
        alone,
        beside,
        theirs,
        1 / 2.4,
    )
    yield Row(f"keypoints of {len(videos)} videos, together", shared, beside, theirs, 1 / 4)


def openpose(folder: Path) -> Iterator[Row]:
    rng, sizes = np.random.default_rng(0), {"pose": 25, "face": 70, "hand_left": 21, "hand_right": 21}
    for frame in range(230):
        person = {f"{part}_keypoints_2d": rng.uniform(0, 999, 3 * n).round(3).tolist() for part, n in sizes.items()}
        (folder / f"clip_{frame:012d}_keypoints.json").write_text(json.dumps({"version": 1.3, "people": [person]}))
    ours, theirs = in_turn(
        lambda: signscribe.read_keypoints(folder), lambda: load_openpose_directory(str(folder)), repeats=15
    )
    yield Row("reading an OpenPose folder of 230 frames", ours, "pose-format", theirs, 1 / 3)


def ctc(folder: Path) -> Iterator[Row]:
    """The tables are as peaked as a trained recogniser's, with noise that gives about the WER of published ones."""
    rng, classes, steps = np.random.default_rng(0), 1296, FRAMES // 4
    truths = rng.integers(1, classes, (300, 8))
    logits = rng.normal(0, 2.0, (len(truths), steps, classes)).astype(np.float32)
    logits[..., 0] += 14
    for table, truth in zip(logits, truths, strict=True):
        places = 1 + 3 * np.arange(len(truth)) + rng.integers(2, size=len(truth))
        table[places, truth] += 17.5
        table[places, rng.integers(1, classes, len(truth))] += 12
    tables = torch.from_numpy(logits).log_softmax(dim=2).numpy()
    decoders = {"ours": lambda table: beam_search(table, 10)[0][0], **peers.ctc_decoders(classes, 10)}
    costs = in_turn(*(lambda one=one: [one(table) for table in tables] for one in decoders.values()))
    errors = [
        sum(Levenshtein.distance(one(table), truth.tolist()) for table, truth in zip(tables, truths, strict=True))
        for one in decoders.values()
    ]
    ours, *others = (f"(WER {100 * count / truths.size:.1f})" for count in errors)
    for name, theirs, wer in zip(list(decoders)[1:], costs[1:], others, strict=True):
        yield Row(f"CTC beam search of 10, {len(tables)} clips {ours}", costs[0], f"{name} {wer}", theirs, 1 / 2)


def scoring(folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghij"), rng.integers(2, 10))) for _ in range(1000)]
    drawn = rng.zipf(1.3, (2, 642, 13)) % len(words)
    drawn[1] = np.where(rng.random(drawn[0].shape) < 0.5, *drawn)
    hypotheses, references = ([" ".join(words[word] for word in row) for row in side] for side in drawn)
    ours, theirs = in_turn(
        lambda: signscribe.Scorer(hypotheses, references).report(),
        lambda: [
            m.corpus_score(hypotheses, [references], n_bootstrap=1000) for m in (sacrebleu.BLEU(), sacrebleu.CHRF())
        ],
    )
    yield Row("every score of 642 sentences, with intervals", ours, "sacreBLEU's BLEU and chrF", theirs, 1)


def training(folder: Path) -> Iterator[Row]:
    signscribe.prepare("synthetic", None, folder / "corpus", clips=480)
    for name, draws in (("keypoints", 6), ("keypoints-ctc", 4), ("keti-luong", 3)):
        recipe = load_recipe(name, {"augmentation_factor": draws, "unit": "word"})
        model, processor, rows = build(recipe, signscribe.Corpus(folder / "corpus"))
        settings = recipe.training | {"num_train_epochs": 1, "save_strategy": "no", "disable_tqdm": True}
        args = Seq2SeqTrainingArguments(folder / name, **settings, use_cpu=True, logging_strategy="no")
        trainer = signscribe.SignTrainer(model, args, train_dataset=rows, processing_class=processor)
        batches, optimizer = list(trainer.get_train_dataloader()), torch.optim.AdamW(model.parameters(), fused=True)

        def bare(model=model, batches=batches, optimizer=optimizer) -> None:
            for batch in batches:
                model(**batch).loss.backward()
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                optimizer.zero_grad()

        ours, theirs = in_turn(trainer.train, bare, repeats=2)
        yield Row(f"an epoch of `{name}` through Trainer", ours, "the model on ready-made batches", theirs, 1.15)


def translating(folder: Path) -> Iterator[Row]:
    signscribe.prepare("synthetic", None, folder / "corpus", clips=240)
    quiet = {"max_steps": 120, "eval_steps": 120, "batch_size": 16, "disable_tqdm": True}
    signscribe.train("keypoints", folder / "corpus", folder / "model", quiet)
    translate = pipeline("sign-language-translation", model=folder / "model")
    row = signscribe.Corpus(folder / "corpus").split("test")[0]
    batch = translate.processor(row)
    ours, bare = in_turn(lambda: translate(row), lambda: translate.model.generate(**batch), repeats=60)
    yield Row("one keypoint clip through `pipeline()`", ours, "`generate` on ready-made input", bare, 1.3)


def starting(folder: Path) -> Iterator[Row]:
    commands = ["-c", "import signscribe"], ["-m", "signscribe", "--help"], ["-c", "from transformers import pipeline"]
    *ours, theirs = in_turn(
        *(partial(subprocess.run, [sys.executable, *c], capture_output=True) for c in commands), repeats=2
    )
    for name, own in zip(("`import signscribe`", "`signscribe --help`"), ours, strict=True):
        yield Row(name, own, "importing `transformers.pipeline`", theirs, 1 + 0.5 / theirs.seconds)


def main() -> None:
    groups = {
        one.__name__: one for one in (starting, openpose, ctc, scoring, translating, training, extraction, models)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--videos", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    groups["extraction"] = partial(extraction, [video.absolute() for video in arguments.videos])
    logging.getLogger("pyctcdecode").setLevel(logging.ERROR)
    print("| work | seconds | beside | seconds | ratio | target | peak MB |\n|---|---|---|---|---|---|---|")
    for name in (name for name in arguments.only if name != "extraction" or arguments.videos):
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            rows = list(groups[name](Path(folder)))
        print(*rows, sep="\n", flush=True)


if __name__ == "__main__":
    main()
