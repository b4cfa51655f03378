"""Which frames a translator attends to for each word, as in Figures 4 and 5 of Ko et al."""

import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from signscribe.errors import SignscribeError
from signscribe.outputs import check_free_file, whole_file
from signscribe.pipelines.pieces import Piece

PICTURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
# Matplotlib's own font has no Korean, Chinese or Japanese.
_FONTS = ("Noto Sans CJK KR", "Noto Sans CJK JP", "NanumGothic", "Malgun Gothic", "AppleGothic", "WenQuanYi Zen Hei")
_MAX_HEADS, _COLUMNS = 8, 4


@dataclass(frozen=True, eq=False)
class AttentionMap:
    """`weights` is (heads, tokens, steps) of the decoder's last layer. The steps divide `span` evenly, in seconds.

    Where the input has no times, `span` counts its steps, and `labels` names them if they are glosses.
    """

    tokens: list[str]
    weights: np.ndarray
    span: tuple[float, float]
    unit: str
    labels: list[str] | None = None

    def figure(self) -> Any:
        """A Matplotlib figure of the mean over the heads and, where there are several, of each."""
        from matplotlib import font_manager
        from matplotlib.figure import Figure

        installed = {font.name for font in font_manager.fontManager.ttflist}
        text: dict[str, Any] = {
            "parse_math": False,
            "fontfamily": ["DejaVu Sans", *(name for name in _FONTS if name in installed)],
        }
        heads = list(self.weights[:_MAX_HEADS]) if len(self.weights) > 1 else []
        rows, height = 1 + -(-len(heads) // _COLUMNS), min(1.0 + 0.25 * len(self.tokens), 12)
        figure = Figure((10, height * rows), layout="constrained")
        grid = figure.add_gridspec(rows, _COLUMNS)
        panels = [(grid[0, :], "mean of the heads" if heads else "", self.weights.mean(axis=0))]
        panels += [(grid[1 + n // _COLUMNS, n % _COLUMNS], f"head {n + 1}", head) for n, head in enumerate(heads)]
        for place, title, weights in panels:
            axes = figure.add_subplot(place, title=title, xlabel=self.unit)
            extent = (*self.span, len(self.tokens) - 0.5, -0.5)
            image = axes.imshow(weights, aspect="auto", extent=extent, vmin=0, interpolation="nearest")
            names = self.tokens if place.is_first_col() else [""] * len(self.tokens)
            axes.set_yticks(range(len(names)), names, **text)
            if self.labels:
                axes.set_xticks(np.arange(len(self.labels)) + 0.5, self.labels, rotation=90, **text)
            if place.is_first_row():
                figure.colorbar(image, ax=axes, pad=0.01)
        return figure

    def save(self, path: str | os.PathLike, overwrite: bool = False) -> None:
        check_picture_name(Path(path), overwrite)
        with whole_file(Path(path)) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("once", "Glyph")
            self.figure().savefig(scratch, dpi=110)


def check_picture_name(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise SignscribeError(f"{path}: the name must end in one of {' '.join(PICTURE_SUFFIXES)}")
    check_free_file(path, overwrite)


@torch.inference_mode()
def attention_map(pipeline: Any, piece: Piece, decoding: dict[str, Any]) -> AttentionMap:
    inputs, model = pipeline.processor.inputs, pipeline.model.eval()
    if refusal := piece.refusal or inputs.reason_to_decline(piece.loaded):
        raise SignscribeError(f"There is no attention to show. {refusal}")
    batch = pipeline.processor.pad([inputs.encode(piece.loaded)]).to(pipeline.device)
    [sequence] = model.generate(**batch, **decoding)
    layers = model(**batch, decoder_input_ids=sequence[None, :-1], output_attentions=True).cross_attentions
    if not layers:
        raise SignscribeError("There is no attention to show: this model has none.")
    weights = layers[-1][0].float().cpu().numpy()
    tokens = [token.lstrip("▁Ġ") or token for token in pipeline.tokenizer.convert_ids_to_tokens(sequence[1:].tolist())]
    if piece.end and inputs.kind != "glosses":
        return AttentionMap(tokens, weights, (piece.start, piece.end), "seconds")
    labels = [*piece.loaded, "(end)"] if inputs.kind == "glosses" else None
    return AttentionMap(tokens, weights, (0, weights.shape[2]), "" if labels else "frames", labels)
