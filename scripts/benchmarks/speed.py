"""Times signscribe beside its peers, on a machine that is otherwise idle.

    scripts/run python scripts/benchmarks/speed.py [VIDEO ...]

Videos add the extraction of keypoints. All other inputs are synthetic.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import sacrebleu
import torch
from pose_format.utils.openpose import load_openpose_directory
from torch import nn
from transformers import pipeline

import signscribe
from signscribe.keypoints.extraction import KeypointExtractor
from signscribe.video import Video
from signscribe.workers import parallel_map

Row = tuple[str, float, str, float]
"""The work, our seconds, the peer, and its seconds."""

BATCH, FRAMES, FEATURES, TOKENS, VOCABULARY = 32, 116, 1024, 14, 2892


def in_turn(*functions: Callable[[], object], repeats: int = 3) -> list[float]:
    """The median seconds of each, after one round that warms up."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(repeats + 1):
        for own, function in zip(times, functions, strict=True):
            start = time.perf_counter()
            function()
            own.append(time.perf_counter() - start)
    return [statistics.median(own[1:]) for own in times]


def reading_openpose(folder: Path) -> Iterator[Row]:
    rng, sizes = np.random.default_rng(0), {"pose": 25, "face": 70, "hand_left": 21, "hand_right": 21}
    for frame in range(230):
        person = {f"{part}_keypoints_2d": rng.uniform(0, 999, 3 * n).round(3).tolist() for part, n in sizes.items()}
        (folder / f"clip_{frame:012d}_keypoints.json").write_text(json.dumps({"version": 1.3, "people": [person]}))
    ours, theirs = in_turn(
        lambda: signscribe.read_keypoints(folder), lambda: load_openpose_directory(str(folder)), repeats=15
    )
    yield "reading an OpenPose folder of 230 frames", ours, "pose-format", theirs


def scoring(folder: Path) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghij"), rng.integers(2, 10))) for _ in range(1000)]
    for count in (642, 6420):
        drawn = rng.zipf(1.3, (2, count, 13)) % len(words)
        drawn[1] = np.where(rng.random(drawn[0].shape) < 0.5, *drawn)
        hypotheses, references = ([" ".join(words[word] for word in row) for row in side] for side in drawn)

        def ours(hypotheses: list[str] = hypotheses, references: list[str] = references) -> None:
            signscribe.Scorer(hypotheses, references).report()

        def theirs(hypotheses: list[str] = hypotheses, references: list[str] = references) -> None:
            for metric in (sacrebleu.BLEU(), sacrebleu.CHRF()):
                metric.corpus_score(hypotheses, [references], n_bootstrap=1000)

        own, peer = in_turn(ours, theirs, repeats=2)
        yield f"every score of {count:,} sentences, with intervals", own, "sacreBLEU's BLEU and chrF", peer


def stochastic_transformer(folder: Path) -> Iterator[Row]:
    features, labels = torch.randn(BATCH, FRAMES, FEATURES), torch.randint(4, VOCABULARY, (BATCH, TOKENS))
    model = signscribe.StochasticTransformerForConditionalGeneration(
        signscribe.StochasticTransformerConfig(vocab_size=VOCABULARY)
    )
    transformer = nn.Transformer(512, 8, 2, 2, 2048, dropout=0.2, batch_first=True)
    plain = nn.ModuleList(
        [nn.Linear(FEATURES, 512), nn.Embedding(VOCABULARY, 512), transformer, nn.Linear(512, VOCABULARY)]
    )
    optimizers = {model: torch.optim.AdamW(model.parameters(), fused=True), plain: torch.optim.Adam(plain.parameters())}

    def step(network: nn.Module, loss: torch.Tensor) -> None:
        loss.backward()
        optimizers[network].step()
        optimizers[network].zero_grad()

    def plain_step() -> None:
        mask = nn.Transformer.generate_square_subsequent_mask(TOKENS)
        logits = plain[3](transformer(plain[0](features), plain[1](labels), tgt_mask=mask))
        step(plain, nn.functional.cross_entropy(logits.transpose(1, 2), labels))

    work = {
        "training step": lambda: step(model, model.train()(features, labels=labels).loss),
        "greedy search": lambda: model.eval().generate(features, min_new_tokens=20, max_new_tokens=20),
        "beam search of 5": lambda: model.eval().generate(features, min_new_tokens=20, max_new_tokens=20, num_beams=5),
    }
    yardstick, *times = in_turn(plain_step, *work.values(), repeats=2)
    for name, seconds in zip(work, times, strict=True):
        yield f"Stochastic Transformer, {name}", seconds, "a training step of `nn.Transformer`", yardstick


def translating(folder: Path) -> Iterator[Row]:
    signscribe.prepare("synthetic", None, folder / "corpus", clips=240)
    quiet = {"max_steps": 150, "eval_steps": 150, "disable_tqdm": True}
    signscribe.train("keypoints", folder / "corpus", folder / "model", quiet)
    translate = pipeline("sign-language-translation", model=folder / "model")
    row = signscribe.Corpus(folder / "corpus").split("test")[0]
    batch = translate.processor(row)
    ours, bare = in_turn(lambda: translate(row), lambda: translate.model.generate(**batch), repeats=30)
    yield "one keypoint clip through `pipeline()`", ours, "`generate` on ready-made input", bare


def starting(folder: Path) -> Iterator[Row]:
    commands = ["-m", "signscribe", "--help"], ["-c", "from transformers import pipeline"]
    ours, theirs = in_turn(
        *(lambda c=c: subprocess.run([sys.executable, *c], capture_output=True) for c in commands), repeats=2
    )
    yield "starting `signscribe`", ours, "importing `transformers.pipeline`", theirs


def holistic_on_every_frame(job: tuple[Path, Path]) -> None:
    """The peer. It too runs in a guarded worker, so that it sends no usage report."""
    import av
    import mediapipe

    vision, (video, model) = mediapipe.tasks.vision, job
    base = mediapipe.tasks.BaseOptions(model_asset_path=str(model))
    options = vision.HolisticLandmarkerOptions(base, running_mode=vision.RunningMode.VIDEO)
    with vision.HolisticLandmarker.create_from_options(options) as landmarker, av.open(str(video)) as container:
        for frame in container.decode(video=0):
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, np.ascontiguousarray(frame.to_ndarray(format="rgb24")))
            landmarker.detect_for_video(image, round(1000 * frame.time))


def extracting(paths: list[Path]) -> Iterator[Row]:
    extractor = KeypointExtractor.create()
    jobs = [(path, extractor.landmarker) for path in paths]
    one_by_one, together, theirs = in_turn(
        lambda: [extractor(path) for path in paths],
        lambda: list(extractor.extract_all(map(Video, paths))),
        lambda: list(parallel_map(holistic_on_every_frame, jobs, pool="peer", workers=1)),
        repeats=1,
    )
    yield f"keypoints of {len(paths)} videos, one at a time", one_by_one, "Holistic on every frame", theirs
    yield f"keypoints of {len(paths)} videos, together", together, "Holistic on every frame", theirs


def measurements() -> Iterator[Row]:
    for measure in (reading_openpose, scoring, stochastic_transformer, translating, starting):
        with tempfile.TemporaryDirectory() as name:
            yield from measure(Path(name))
    if sys.argv[1:]:
        yield from extracting([Path(name).absolute() for name in sys.argv[1:]])


if __name__ == "__main__":
    print("| work | seconds | beside | seconds | ratio |\n|---|---|---|---|---|")
    for work, ours, peer, theirs in measurements():
        print(f"| {work} | {ours:.3g} | {peer} | {theirs:.3g} | {ours / theirs:.2f} |", flush=True)
