"""RGB only, summation, ensembling and cross-attention on the synthetic videos, as WER on unseen signers.

All seeds share one flow model. Finished models in FOLDER are kept, so a run can be resumed.

    scripts/run python scripts/benchmarks/recognition.py FOLDER [SEED ...]
"""

import sys
from pathlib import Path

import signscribe
from signscribe.corpora.extraction import extract_flow
from signscribe.pipelines import load_pipeline
from signscribe.training.recipe import load_recipe


def corpus_with_flow(folder: Path) -> Path:
    if not (folder / "corpus").exists():
        signscribe.prepare("synthetic", None, folder / "video", video=True, overwrite=True)
        reader = load_recipe("smkd-small", {"streams": "flow"}).inputs.reader
        extract_flow(signscribe.Corpus(folder / "video"), reader, folder / "corpus")
    return folder / "corpus"


def error_rates(corpus: Path, folder: Path, seed: int) -> dict[str, float]:
    flow = folder.parent / "flow"
    if not flow.exists():
        signscribe.train("smkd-small", corpus, flow, {"streams": "flow"})
    starts = {"flow_model": flow, "rgb_model": folder / "RGB only"}
    systems = {
        "RGB only": ("smkd-small", {}),
        "summation": ("smkd-flow-small", starts | {"fusion": "sum"}),
        "cross-attention": ("smkd-flow-small", starts),
    }
    for system, (recipe, overrides) in systems.items():
        if not (folder / system).exists():
            signscribe.train(recipe, corpus, folder / system, overrides, seed)
    rates = {system: signscribe.evaluate(folder / system, corpus)["wer"] for system in systems}
    members, rows = [load_pipeline(model) for model in starts.values()], signscribe.Corpus(corpus).split("test")
    texts = []
    for row in rows:  # the ensemble decodes the mean of the two streams' log probabilities
        mean = sum(member.forward(member.preprocess(row)[0]) for member in members) / 2
        texts.append(members[0].postprocess(mean.log_softmax(dim=1))["text"])
    return rates | {"ensembling": signscribe.Scorer(texts, rows["gloss"][:], target="gloss").scores()["wer"]}


if __name__ == "__main__":
    root, seeds = Path(sys.argv[1]), [int(seed) for seed in sys.argv[2:]] or [42, 1, 2]
    results = [error_rates(corpus_with_flow(root), root / f"seed-{seed}", seed) for seed in seeds]
    print(
        "| system | " + " | ".join(f"seed {seed}" for seed in seeds) + " | mean |\n" + "|---" * (len(seeds) + 2) + "|"
    )
    for system in results[0]:
        rates = [result[system] for result in results]
        print(f"| {system} | " + " | ".join(f"{rate:.2f}" for rate in (*rates, sum(rates) / len(rates))) + " |")
    print(f"\nFlow only: {signscribe.evaluate(root / 'flow', root / 'corpus')['wer']:.2f}")
