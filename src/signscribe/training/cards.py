"""Model cards. A card holds no signer's name and no path of the machine that wrote it."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from signscribe.corpora import Corpus
from signscribe.pipelines.loading import task_of
from signscribe.pipelines.names import is_hub_name
from signscribe.processing.gloss_inputs import GlossInputs
from signscribe.processing.keypoint_inputs import KeypointInputs

CARD_FILE = "README.md"
MODEL_LINE = 'model = "."  # this folder, or its name on the Hub'
_RESULTS = "## Results"
_LISTED_WORDS = 200
_SCORES = {"text": ("accuracy", "bleu4", "chrf", "rouge_l", "wer"), "gloss": ("accuracy", "wer")}
_FAMILIES = {
    "keypoint_seq2seq": "An encoder-decoder that translates a signer's keypoints, after Ko et al. (2018).",
    "keypoint_ctc": "A recogniser that finds glosses in a signer's keypoints, trained with CTC.",
    "keypoint_lm": "An encoder of a signer's keypoints in front of a pretrained language model, whose licence applies.",
    "stochastic_transformer": "A translator of the Stochastic Transformer's class (Voskou et al. 2021).",
    "smkd": "A recogniser that finds glosses in video, after SMKD (Hao et al. 2021).",
}
_LIMITS = """\
- **It is not a substitute for an interpreter.** Do not rely on it where a mistake could harm someone.
- It knows a closed domain: the signs, sentences, signers and cameras of its training data. Given anything else, it
  still answers from its own vocabulary. Pass `min_score` to make it decline."""


def corpus_facts(corpus: Corpus) -> dict[str, Any]:
    splits = corpus.metadata.get("summary", {}).get("splits", {})
    return {key: corpus.metadata.get(key) for key in ("credit", "synthetic", "about")} | {
        "splits": {name: {key: split[key] for key in ("clips", "signers")} for name, split in splits.items()}
    }


def write_card(
    folder: Path,
    model: Any,
    processor: Any,
    corpus: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    report: Mapping[str, Any] | None = None,
) -> None:
    """`corpus` comes from `corpus_facts`, `settings` is a recipe's sections, and `report` is what `evaluate` gives."""
    from huggingface_hub import ModelCard, ModelCardData

    corpus, settings = corpus or {}, settings or {}
    stated = (corpus.get("about") or {}) | {k: v for k, v in (settings.get("card") or {}).items() if v}
    task = task_of(model.config)
    title = stated.get("title") or f"{model.config.model_type} for {task}"
    languages = [stated[key] for key in ("sign_language", "spoken_language") if key in stated]
    header = ModelCardData(
        model_name=title,
        library_name="signscribe",
        language=[code for code in languages if re.fullmatch("[a-z]{2,3}", code)] or None,
        license=stated.get("license"),
        tags=["sign-language", task, *(["synthetic"] if corpus.get("synthetic") else [])],
    )
    members = len(getattr(model.config, "members", None) or [])
    family = f"An ensemble of {members} translators." if members else _FAMILIES[model.config.model_type]
    sections = [
        f"---\n{header.to_yaml()}\n---\n\n# {_text(title)}",
        f"{family} It has {model.num_parameters() / 1e6:.2f} million weights, and was trained with signscribe.",
        _table(_overview(processor, stated)),
        "## Use",
        f"```python\nimport signscribe\nfrom transformers import pipeline\n\n{MODEL_LINE}\n"
        f'print(pipeline("{task}", model=model)({_example(processor.inputs)}))\n```',
        "## Limits",
        _LIMITS + _further_limits(model, processor, corpus),
        "## Data",
        *_data(corpus, stated),
        "## Vocabulary",
        _vocabulary(processor.tokenizer),
        "## Settings",
        _table([("setting", "value"), *_settings(settings)]) if settings else "They were not recorded.",
        _RESULTS,
        "" if report else "It has not been scored.",
    ]
    ModelCard("\n\n".join(filter(None, sections)) + "\n").save(folder / CARD_FILE)
    if report:
        add_results(folder, report, task, stated.get("data"))


def add_results(folder: Path, report: Mapping[str, Any], task: str, data: str | None = None) -> None:
    """Put a split's scores into the card's text and its `model-index`, in place of earlier ones for the same data."""
    from huggingface_hub import EvalResult, ModelCard

    card, split, keys = ModelCard.load(folder / CARD_FILE), report["split"], _SCORES[report["target"]]
    name = f"{data or ('a synthetic corpus' if report['synthetic'] else 'a corpus')} of {report['clips']:,} clips"
    card.data.eval_results = [
        *(old for old in card.data.eval_results or [] if (old.dataset_name, old.dataset_split) != (name, split)),
        *(
            EvalResult(
                task_type=task,
                dataset_type="signscribe-corpus",
                dataset_name=name,
                dataset_split=split,
                metric_type=key,
                metric_value=round(report[key], 2),
                metric_config=report["protocol"],
                metric_args={"interval_95": [round(end, 2) for end in report["intervals"][key]]},
            )
            for key in keys
        ),
    ]
    heading = f"### The {split} split of {_text(name)}"
    note = f"Protocol `{report['protocol']}`, with 95% bootstrap intervals over clips."
    if split == "validation":
        note += " The checkpoint was chosen on this split, so new data will tend to score worse."
    scores = [(key, f"{report[key]:.2f}", "{:.2f} to {:.2f}".format(*report["intervals"][key])) for key in keys]
    parts = [heading, note, _table([("", "score", "interval"), *scores])]
    if signers := sorted(report.get("signers", {}).values(), key=lambda one: -one["clips"]):
        rows = [(f"#{n}", one["clips"], *(f"{one[key]:.2f}" for key in keys)) for n, one in enumerate(signers, 1)]
        parts.append(_table([("signer", "clips", *keys), *rows]))
    text = re.sub(rf"{re.escape(heading)}\n.*?(?=^#|\Z)|It has not been scored\.", "", card.text, flags=re.S | re.M)
    card.text = "\n\n".join([text.rstrip(), *parts]) + "\n"
    card.save(folder / CARD_FILE)


def _overview(processor: Any, stated: Mapping[str, str]) -> list[tuple[str, str]]:
    inputs, reads = processor.inputs, processor.inputs.kind
    if isinstance(inputs, KeypointInputs):
        reads = f"video or keypoints: {len(inputs.points)} points of the {' and '.join(inputs.parts)}"
    languages = [(key.replace("_", " "), stated.get(key, "not stated")) for key in ("sign_language", "spoken_language")]
    return [("", ""), *languages, ("reads", reads), ("writes", processor.target)]


def _example(inputs: Any) -> str:
    if isinstance(inputs, GlossInputs):
        return json.dumps(inputs.example, ensure_ascii=False)
    return '"features.npz"' if inputs.kind == "features" else '"clip.mp4"'


def _further_limits(model: Any, processor: Any, corpus: Mapping[str, Any]) -> str:
    limits = [
        "Its `score` is " + ("calibrated on the validation split." if model.config.calibration else "not calibrated.")
    ]
    if longest := getattr(processor.inputs, "longest_seconds", None):
        limits.append(f"Its longest training clip lasted {longest:.1f} s. Longer signing without a pause is cut.")
    if corpus.get("synthetic"):
        limits.append("**It was trained on synthetic data, and knows no real sign language.**")
    return "".join(f"\n- {limit}" for limit in limits)


def _data(corpus: Mapping[str, Any], stated: Mapping[str, str]) -> list[str]:
    source = " ".join(filter(None, (stated.get("data"), corpus.get("credit")))) or "Its source is not stated."
    terms = stated.get("data_terms") or "not stated. Check them before you use or share this model."
    rows = [(name, split["clips"], split["signers"] or "unknown") for name, split in corpus.get("splits", {}).items()]
    return [_text(source), f"Terms: {_text(terms)}", _table([("split", "clips", "signers"), *rows]) if rows else ""]


def _vocabulary(tokenizer: Any) -> str:
    words = sorted({token.lstrip("▁") for token in tokenizer.get_vocab()} - {"", *tokenizer.all_special_tokens})
    listing = f": {_text(', '.join(words))}" if len(words) <= _LISTED_WORDS else ", which its tokenizer lists."
    return f"{len(words):,} tokens{listing}"


def _settings(recipe: Mapping[str, Any]) -> list[tuple[str, str]]:
    def public(section: str, key: str, value: Any) -> str:
        names_a_model = section == "pretrained" or key == "from"
        return "a local model" if names_a_model and value and not is_hub_name(value) else str(value)

    sections = {name: values for name, values in recipe.items() if isinstance(values, Mapping) and name != "card"}
    return [
        (f"{section}.{key}", public(section, key, value))
        for section, values in sections.items()
        for key, value in values.items()
        if not key.startswith(("hub_", "run_name")) and not (section == "training" and re.search(r"[/\\]", str(value)))
    ]


def _table(rows: Sequence[Sequence[Any]]) -> str:
    lines = [f"| {' | '.join(_text(str(cell)) for cell in row)} |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])


def _text(text: str) -> str:
    """As it is to be read, and not as Markdown or HTML."""
    return re.sub(
        r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)|^#(?!\d)", r"\\\g<0>", html.escape(" ".join(text.split()), quote=False)
    )
