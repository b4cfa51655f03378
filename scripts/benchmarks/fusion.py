"""RGB only, summation, ensembling and cross-attention on simulated features.

Each clip is two events, and each event is a kind of weather moving in a direction. RGB shows the weather, and only
flow shows the direction. In the `unordered` task both events share one direction. In the `ordered` task each has
its own, so that the order of the flow frames matters.

    scripts/run python scripts/benchmarks/fusion.py
"""

import tempfile
from pathlib import Path

import numpy as np

import signscribe

WEATHER, DIRECTIONS = ["rain", "snow", "fog", "wind", "hail", "sun"], ["north", "east", "south", "west"]
SPLITS = {"train": 1000, "validation": 100, "test": 300}
FEATURES = 32
SETTINGS = {
    **{"hidden_size": 48, "intermediate_size": 96, "num_attention_heads": 2, "encoder_layers": 1, "decoder_layers": 1},
    **{"dropout": 0.1, "max_steps": 600, "eval_steps": 150, "learning_rate": 5e-3, "search_num_beams": []},
    **{"metric": "accuracy", "protocol": "plain", "disable_tqdm": True},
}
SYSTEMS = {
    "RGB only": ("stochastic", {}),
    "flow only": ("stochastic-flow", {"fusion": "flow_only"}),
    "summation": ("stochastic-flow", {"fusion": "sum"}),
    "cross-attention": ("stochastic-flow", {"fusion_positions": False}),
    "cross-attention with positions": ("stochastic-flow", {"fusion_positions": True}),
}


def simulate(folder: Path, ordered: bool) -> Path:
    rng = np.random.default_rng(0)
    looks, motions = rng.normal(size=(len(WEATHER), FEATURES)), rng.normal(size=(len(DIRECTIONS), FEATURES))
    lines = ["path,flow_path,text,split"]
    for index, split in enumerate(np.repeat(list(SPLITS), list(SPLITS.values()))):
        weather, lengths = rng.choice(len(WEATHER), 2, replace=False), rng.integers(4, 9, 2)
        directions = np.resize(rng.integers(len(DIRECTIONS), size=2 if ordered else 1), 2)
        for name, clean in (("rgb", looks[weather]), ("flow", motions[directions])):
            frames = clean.repeat(lengths, axis=0)
            np.save(folder / f"{name}{index}.npy", frames + rng.normal(size=frames.shape))
        text = " then ".join(f"{WEATHER[w]} moves {DIRECTIONS[d]}" for w, d in zip(weather, directions, strict=True))
        lines.append(f"rgb{index}.npy,flow{index}.npy,{text},{split}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    signscribe.prepare("manifest", folder / "manifest.csv", folder / "corpus")
    return folder / "corpus"


def accuracies(ordered: bool) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus = simulate(folder, ordered)
        for system, (recipe, overrides) in SYSTEMS.items():
            signscribe.train(recipe, corpus, folder / system, SETTINGS | overrides)
        signscribe.ensemble([folder / "RGB only", folder / "flow only"], folder / "ensembling")
        return {system: signscribe.evaluate(folder / system, corpus)["accuracy"] for system in (*SYSTEMS, "ensembling")}


if __name__ == "__main__":
    unordered, ordered = accuracies(False), accuracies(True)
    print("| system | unordered | ordered |\n|---|---|---|")
    for system in unordered:
        print(f"| {system} | {unordered[system]:.1f} | {ordered[system]:.1f} |")
