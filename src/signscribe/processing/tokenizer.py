"""The tokenizer for sentences and glosses."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal

from pydantic import PositiveInt
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

from signscribe.hub import Shareable, class_reference
from signscribe.processing.morphemes import MorphemeTable
from signscribe.settings import Settings
from signscribe.text.files import tidy

Unit = Literal["word", "character", "subword", "kkma", "gloss"]
SPECIAL_TOKENS = {"unk_token": "<unk>", "pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>"}


class TokenizerSettings(Settings):
    unit: Unit = "word"
    vocab_size: PositiveInt | None = None
    """The most tokens to keep. By default all of them, and 4,000 for subwords."""


class SignTokenizer(Shareable, PreTrainedTokenizerFast):
    """Splits text into words, characters, subwords, Kkma morphemes or glosses, and decodes it back to natural text.

    It has no `__init__`, because a subclass with one reloads as a broken BPE. Its options are in `init_kwargs`.
    """

    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    @classmethod
    def train(cls, texts: Iterable[str], unit: Unit = "word", vocab_size: int | None = None) -> "SignTokenizer":
        TokenizerSettings.parse({"unit": unit, "vocab_size": vocab_size})
        sentences = [tidy(text) for text in texts]
        options: dict[str, Any] = {}
        if unit == "kkma":
            table = MorphemeTable.learn(sentences)
            sentences, options = table.segment(sentences), {"morphemes": table.analyses}
        backend = _untrained_backend(unit)
        shared: dict[str, Any] = {"special_tokens": list(SPECIAL_TOKENS.values()), "show_progress": False}
        if unit == "subword":
            backend.train_from_iterator(sentences, trainers.BpeTrainer(vocab_size=vocab_size or 4000, **shared))
        else:
            backend.train_from_iterator(
                sentences, trainers.WordLevelTrainer(vocab_size=vocab_size or 1 << 30, **shared)
            )
        end = SPECIAL_TOKENS["eos_token"]
        backend.post_processor = processors.TemplateProcessing(
            single=f"$A {end}", special_tokens=[(end, backend.token_to_id(end))]
        )
        return cls(
            tokenizer_object=backend,
            unit=unit,
            clean_up_tokenization_spaces=False,
            split_special_tokens=True,
            **SPECIAL_TOKENS,
            **options,
        )

    @classmethod
    def for_ctc(cls, texts: Iterable[str]) -> "SignTokenizer":
        """Glosses, with the blank as id 0 and no token for the start or the end."""
        backend, special = (
            _untrained_backend("gloss"),
            {"pad_token": "<blank>", "unk_token": SPECIAL_TOKENS["unk_token"]},
        )
        trainer = trainers.WordLevelTrainer(vocab_size=1 << 30, special_tokens=[*special.values()], show_progress=False)
        backend.train_from_iterator(texts, trainer)
        return cls(
            tokenizer_object=backend,
            unit="gloss",
            clean_up_tokenization_spaces=False,
            split_special_tokens=True,
            **special,
        )

    def save_pretrained(self, *args: Any, **kwargs: Any) -> Any:
        self.init_kwargs["auto_map"] = {"AutoTokenizer": [None, class_reference(self)]}
        return super().save_pretrained(*args, **kwargs)

    @cached_property
    def _morphemes(self) -> MorphemeTable | None:
        return MorphemeTable(self.init_kwargs["morphemes"]) if "morphemes" in self.init_kwargs else None

    def _encode_plus(self, text: Any, *args: Any, **kwargs: Any) -> Any:
        if self._morphemes is not None and not kwargs.get("is_split_into_words"):
            single = isinstance(text, str)
            segmented = self._morphemes.segment([tidy(sentence) for sentence in ([text] if single else text)])
            text = segmented[0] if single else segmented
        return super()._encode_plus(text, *args, **kwargs)

    def _decode(self, token_ids: Any, *args: Any, **kwargs: Any) -> str:
        if isinstance(token_ids, list):  # Trainer pads predictions and labels with -100
            token_ids = [token for token in token_ids if token >= 0]
        text = super()._decode(token_ids, *args, **kwargs)
        return tidy(text if self._morphemes is None else self._morphemes.spell(text))


def _untrained_backend(unit: Unit) -> Tokenizer:
    unknown = SPECIAL_TOKENS["unk_token"]
    backend = Tokenizer(models.BPE(unk_token=unknown) if unit == "subword" else models.WordLevel(unk_token=unknown))
    backend.normalizer = normalizers.Sequence(
        [normalizers.NFC(), normalizers.Replace(Regex(r"\s+"), " "), normalizers.Strip()]
    )
    if unit in ("gloss", "kkma"):
        backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        return backend
    # Spaces are kept as a mark on the following token, which is what makes decoding exact.
    piece = "." if unit == "character" else r"▁?(\w+([-'’]\w+)*|[^\w▁])"
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Metaspace(), pre_tokenizers.Split(Regex(piece), "isolated")]
    )
    backend.decoder = decoders.Metaspace()
    return backend
