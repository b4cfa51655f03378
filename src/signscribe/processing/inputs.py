"""What every kind of model input has in common."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt

from signscribe.settings import Settings
from signscribe.video import Video


class Inputs(Settings):
    """The saved settings for one kind of input, and the steps from a source to a model's arrays."""

    kind: str
    augmentation_factor: PositiveInt = 1
    """How many random draws of each clip make an epoch."""

    @property
    def main_input_name(self) -> str:
        return "input_features"

    @property
    @abstractmethod
    def columns(self) -> list[str]:
        """The corpus columns that are read."""

    @abstractmethod
    def fitted(self, rows: Iterable[Mapping[str, Any]]) -> Self:
        """These settings, completed from the training rows."""

    @abstractmethod
    def model_settings(self) -> dict[str, Any]:
        """The entries of a model's config that follow from its input."""

    @abstractmethod
    def load(self, sources: Sequence[Any], **options: Any) -> list[Any]:
        """Read each source, and do the work that is the same for every draw."""

    @abstractmethod
    def encode(self, loaded: Any, rng: np.random.Generator | None = None) -> dict[str, np.ndarray]:
        """The model's inputs, with time on the first axis. A generator turns augmentation on."""

    def encode_all(
        self, loaded: Sequence[Any], rng: np.random.Generator | None = None, steps: Sequence[int] | None = None
    ) -> list[dict[str, np.ndarray]]:
        """`encode` for a batch. `steps` is how many each clip must leave to a CTC loss."""
        return [self.encode(item, rng) for item in loaded]

    def reason_to_decline(self, loaded: Any) -> str | None:
        """Why no text should be given for this input, if none should."""
        return None

    def caution(self, loaded: Any) -> str | None:
        """Why the text for this input deserves less trust than usual, if it does."""
        return None


def stored_video(row: Mapping[str, Any]) -> Any:
    """A row's `video`, as a `Video` if it is in the form that `datasets` gives."""
    video = row["video"]
    return Video(video["bytes"] or Path(video["path"]), name=describe(row)) if isinstance(video, Mapping) else video


def describe(source: Any) -> str:
    """How an error message refers to a source."""
    if isinstance(source, Mapping):
        return f"clip {source['id']}" if "id" in source else "the row"
    return str(source) if isinstance(source, str | Path) else "the input"
