"""A sequence of glosses as a model's input."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from signscribe.errors import SignscribeError
from signscribe.limits import MAX_GLOSSES, check_limit
from signscribe.processing.inputs import Inputs, describe
from signscribe.text.files import tidy

UNKNOWN_ID, END_ID, FIRST_GLOSS_ID = 0, 1, 2


class GlossInputs(Inputs):
    """An input is a string of glosses between spaces, or a row with `gloss`."""

    kind: Literal["glosses"] = "glosses"
    vocabulary: tuple[str, ...] = ()
    gloss_dropout: float = Field(0.0, ge=0, lt=1)
    """The share of glosses that training replaces by the unknown one."""

    @property
    def main_input_name(self) -> str:
        return "input_ids"

    @property
    def columns(self) -> list[str]:
        return ["gloss"]

    @property
    def example(self) -> str:
        """An input that the model can read, for its card and the app."""
        return " ".join(self.vocabulary[len(self.vocabulary) // 2 :][:2])

    def fitted(self, rows: Iterable[Mapping[str, Any]]) -> Self:
        vocabulary = sorted({gloss for row in rows for gloss in self._read(row)})
        return self.parse(self.model_dump() | {"vocabulary": vocabulary})

    def model_settings(self) -> dict[str, Any]:
        return {"source_vocab_size": FIRST_GLOSS_ID + len(self.vocabulary)}

    def load(self, sources: Sequence[Any], **options: Any) -> list[list[str]]:
        return [self._read(source) for source in sources]

    def encode(self, loaded: list[str], rng: np.random.Generator | None = None) -> dict[str, np.ndarray]:
        ids = np.array([*map(self._id, loaded), END_ID])
        if rng is not None and self.gloss_dropout:
            ids[:-1][rng.random(len(loaded)) < self.gloss_dropout] = UNKNOWN_ID
        return {"input_ids": ids}

    def reason_to_decline(self, loaded: list[str]) -> str | None:
        if any(self._id(gloss) != UNKNOWN_ID for gloss in loaded):
            return None
        return "This model translates glosses, and knows none of these." if loaded else "There are no glosses."

    def caution(self, loaded: list[str]) -> str | None:
        unknown = [gloss for gloss in loaded if self._id(gloss) == UNKNOWN_ID]
        return f"These glosses did not occur in training: {' '.join(unknown)}" if unknown else None

    @cached_property
    def _ids(self) -> dict[str, int]:
        exact = {gloss: index for index, gloss in enumerate(self.vocabulary, FIRST_GLOSS_ID)}
        return {gloss.casefold(): index for gloss, index in exact.items()} | exact

    def _id(self, gloss: str) -> int:
        return self._ids.get(gloss) or self._ids.get(gloss.casefold(), UNKNOWN_ID)

    @staticmethod
    def _read(source: Any) -> list[str]:
        text = source.get("gloss") if isinstance(source, Mapping) else source
        if not isinstance(text, str):
            problem = "is a path" if isinstance(text, Path) else "has none"
            raise SignscribeError(f"This model translates a string of glosses, and {describe(source)} {problem}.")
        check_limit("The input", "the number of glosses", len(text.split()), MAX_GLOSSES)
        return tidy(text).split()
