"""Makes fixtures of the present format from synthetic data, and records what they answer.

    scripts/run python tests/stored/make.py tests/stored/format-2

Run it once for a new format version, or for a new model. What a folder already holds is never made again.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import signscribe
from signscribe.pipelines import load_pipeline

BACKBONE = {"model_type": "resnet", "layer_type": "basic", "embedding_size": 4, "depths": [1], "hidden_sizes": [4]}
SHORT = {"max_steps": 40, "eval_steps": 40, "min_steps": 0, "hidden_size": 8, "lr": 0.02, "batch_size": 8}
STACK = {"intermediate_size": 8, "num_attention_heads": 2, "encoder_layers": 1, "decoder_layers": 1}
GLOSSES = STACK | {"search_num_beams": [], "average_checkpoints": 1}
PIXELS = {"backbone": BACKBONE, "resize": 32, "crop": 32, "max_steps": 2, "eval_steps": 2, "streams": "both"}
RECOGNIZER = {"max_steps": 300, "eval_steps": 300, "hidden_size": 24, "dropout": 0, "distortion": 0, "time_warp": 0}
RECOGNIZER |= {"steps_per_gloss": 2, "batch_size": 16}
PLAIN = STACK | {"shallow_parts": False, "progress": False, "salience": False, "gated_convolutions": False}
RUNS = {
    "keypoints-signer": ("keypoints", "corpus", PLAIN | {"normalization": "signer", "extra_views": None}),
    "keypoints": ("keypoints", "corpus", PLAIN | {"pool_hands": False, "extra_views": ["shape", "place"]}),
    "keypoints-pooled": ("keypoints", "corpus", PLAIN | {"extra_views": ["place", "outline", "bones"]}),
    "keypoints-salience": ("keypoints", "corpus", STACK | {"max_steps": 200, "eval_steps": 200}),
    "keti-luong": ("keti-luong", "corpus", {"unit": "word", "num_frames": 8, "augmentation_factor": 1, "dropout": 0}),
    "gloss2text": ("gloss2text", "corpus", GLOSSES),
    "gloss2text-stochastic": ("gloss2text-stochastic", "corpus", GLOSSES),
    "smkd-flow": ("smkd-small", "videos", PIXELS),
    "stochastic-flow": ("stochastic-flow", "features", GLOSSES),
    "keypoints-ctc": ("keypoints-ctc", "corpus", RECOGNIZER),
    "keypoints-lm": ("keypoints-lm", "corpus", {"max_steps": 200, "eval_steps": 200, "kept_learning_rate": 1}),
}


def tiny_language_model(folder: Path) -> Path:
    from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

    sizes = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    T5ForConditionalGeneration(T5Config(vocab_size=259, **sizes)).save_pretrained(folder)
    ByT5Tokenizer(extra_ids=0).save_pretrained(folder)
    return folder


def make(name: str, folder: Path, scratch: Path) -> None:
    if name == "ensemble":
        signscribe.ensemble([folder / "gloss2text", folder / "gloss2text-stochastic"], folder / name)
    elif name == "compressed":
        signscribe.compress(folder / "gloss2text-stochastic", folder / name)
    else:
        recipe, corpus, overrides = RUNS[name]
        if corpus == "features":
            signscribe.extract_features(folder / "smkd-flow", scratch / "videos", scratch / corpus)
        if name == "keypoints-lm":
            overrides = overrides | {"language_model": tiny_language_model(scratch / "t5")}
        signscribe.train(recipe, scratch / corpus, folder / name, SHORT | overrides)
    for log in ("training.json", "recipe.yaml"):  # they name the scratch folder, and no loader needs them
        (folder / name / log).unlink(missing_ok=True)


def main(folder: Path, names: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        signscribe.prepare("synthetic", None, scratch / "corpus", clips=48, workers=1)
        signscribe.prepare("synthetic", None, scratch / "videos", clips=24, video=True, workers=1)
        if not folder.exists():
            rows = signscribe.Corpus(scratch / "corpus").split("test").select(range(3))
            for index, row in enumerate(rows):
                signscribe.Keypoints.from_row(row["keypoints"])[::2].save(scratch / f"{index}.npz")
            lines = [f"{index}.npz,{row['text']},{row['gloss']},{row['signer']}\n" for index, row in enumerate(rows)]
            (scratch / "manifest.csv").write_text("path,text,gloss,signer\n" + "".join(lines))
            signscribe.prepare("manifest", scratch / "manifest.csv", folder / "corpus", split_by="none")
            (folder / "clip.mp4").write_bytes(signscribe.Corpus(scratch / "videos").split("test")[0]["video"]["bytes"])
        answers = json.loads((folder / "answers.json").read_text()) if (folder / "answers.json").exists() else {}
        rows = signscribe.Corpus(folder / "corpus").split("train").to_list()
        for name in (name for name in names or [*RUNS, "ensemble", "compressed"] if name not in answers):
            shutil.rmtree(folder / name, ignore_errors=True)
            make(name, folder, scratch)
            pixels = name in ("smkd-flow", "stochastic-flow")
            results = load_pipeline(folder / name)([folder / "clip.mp4"] if pixels else rows)
            answers[name] = [[result["text"], result["score"]] for result in results]
            (folder / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
