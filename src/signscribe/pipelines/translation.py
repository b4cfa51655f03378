"""`pipeline("sign-language-translation")`."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from transformers import GenerationConfig

from signscribe.errors import SignscribeError
from signscribe.pipelines.attention import AttentionMap, attention_map
from signscribe.pipelines.base import SignPipeline
from signscribe.pipelines.frames import moving_stretches
from signscribe.pipelines.frontend import FRONTEND_FOLDER, Frontend, holds_video
from signscribe.pipelines.names import check_model_name
from signscribe.pipelines.pieces import USUAL_SECONDS, Piece, cut_caution
from signscribe.pipelines.results import NOBODY_SIGNS, Answer, Request

TRANSLATION_TASK = "sign-language-translation"
_LONGEST_WHOLE_VIDEO = 30.0
_DECODING_OPTIONS = [*vars(GenerationConfig()), "generation_config"]


class SignTranslationPipeline(SignPipeline):
    """Translates a video, a folder of frames, a keypoint file, an array or a corpus row, or several of them.

    A result has `text`, and as `score` the chance that it is exactly right. It also has a `warning` where nobody signs
    (the text is then empty) or the text deserves less trust than usual.

    Keyword arguments are `return_timestamps`, `segment`, `top_k`, `min_score`, `batch_size`, the options of the
    processor, and those of `generate`, such as `num_beams`. docs/pipeline.md describes them.
    """

    def __init__(self, *args: Any, recognizer: str | os.PathLike | None = None, **kwargs: Any) -> None:
        """`recognizer` names a recognition model, to put in front of a model of glosses."""
        super().__init__(*args, **kwargs)
        kind = self.processor.inputs.kind
        # The front end is what lets a model of features or glosses take video.
        if recognizer is None:
            self.frontend = None if kind == "keypoints" else Frontend.carried_by(self.model.name_or_path)
        else:
            check_model_name(recognizer)
            self.frontend = Frontend.from_pretrained(recognizer)
            if kind != "glosses" or self.frontend.processor is None:
                raise SignscribeError("recognizer must name a recognition model, and model one that reads glosses.")
        if self.frontend is not None:
            self.frontend.model.to(self.device)

    def attention(self, source: Any, **options: Any) -> AttentionMap:
        """Where the model looks for each token of an input's first sentence."""
        reading, decoding, request = self.options(**options)
        [pieces] = self.pieces([source], reading, request)
        return attention_map(self, next(iter(pieces), Piece(None, refusal=NOBODY_SIGNS)), decoding)

    def _decoding_options(self) -> list[str]:
        return _DECODING_OPTIONS

    def pieces(self, sources: Sequence[Any], reading: dict[str, Any], request: Request) -> Iterable[Iterable[Piece]]:
        if self.processor.inputs.kind == "keypoints":
            return super().pieces(sources, reading, request)
        return (self._pieces_of(source, reading, request) for source in sources)

    def _pieces_of(self, source: Any, reading: dict[str, Any], request: Request) -> Iterator[Piece]:
        inputs, asked = self.processor.inputs, request.segment or request.return_timestamps
        # A model of glosses that has a recogniser must not be shown a row's true glosses.
        is_ready = isinstance(source, Mapping) and inputs.columns[0] in source
        if not holds_video(source) or (is_ready and (not self.frontend or (inputs.kind == "features" and not asked))):
            if asked:
                raise SignscribeError(f"Sentences and their times are found in video, and these are {inputs.kind}.")
            yield Piece(*inputs.load([source], **reading))
            return
        if self.frontend is None:
            cure = "Give it a recognizer" if inputs.kind == "glosses" else "Train it on a corpus from extract features"
            raise SignscribeError(f"This model reads {inputs.kind}, and has nothing that finds them in video. {cure}.")
        video = self.frontend.inputs.open(source, reading.get("fps"))[0]
        seconds = video.seconds()
        wanted = request.segment is not False and (asked or seconds > _LONGEST_WHOLE_VIDEO)
        stretches = moving_stretches(video, *USUAL_SECONDS) if wanted else []
        if len(stretches) <= 1 and not (wanted and seconds > _LONGEST_WHOLE_VIDEO):
            yield replace(self._through_frontend(self.frontend, source, reading), end=seconds)
            return
        for start, end, forced in stretches:
            origin = video.start or 0.0
            piece = self._through_frontend(self.frontend, replace(video, start=origin + start, end=origin + end), {})
            yield replace(piece, start=start, end=end, caution=cut_caution(USUAL_SECONDS[1]) if forced else None)

    def _through_frontend(self, frontend: Frontend, source: Any, reading: dict[str, Any]) -> Piece:
        inputs = self.processor.inputs
        found = (frontend.glosses if inputs.kind == "glosses" else frontend.features)(source, **reading)
        notes = {"gloss": found["gloss"]} if "gloss" in found else {}
        return Piece(
            inputs.load([found])[0], refusal=found.get("warning"), notes=notes, certainty=found.get("score", 1)
        )

    def _answers(self, loaded: list[Any], batch_size: int, decoding: dict[str, Any], top_k: int | None) -> list[Answer]:
        answers = {}
        for indices, batch in self._batches(loaded, max(1, batch_size // (top_k or 1))):
            best = self.postprocess(self.forward(batch, **decoding))
            # The alternatives have a search of their own, so that asking for them does not change the text.
            width = top_k + 2 if top_k and top_k > 1 else 0
            wide = {"num_beams": width, "num_return_sequences": width, "length_penalty": 0.0, "do_sample": False}
            others = self.postprocess(self.forward(batch, **decoding | wide)) if width else []
            for row, (index, (text, log_chance, tokens)) in enumerate(zip(indices, best, strict=True)):
                rest = max(-math.expm1(log_chance), 1e-9)
                rivals = [(other, math.exp(own) / rest) for other, own, _ in others[row * width : (row + 1) * width]]
                answers[index] = Answer(text, math.exp(log_chance / tokens), rivals)
        return [answers[index] for index in range(len(loaded))]

    def _forward(self, batch: dict[str, torch.Tensor], **generating: Any) -> dict[str, torch.Tensor]:
        output = self.model.generate(**batch, **generating | {"return_dict_in_generate": True, "output_logits": True})
        tokens, beams = output.sequences[:, 1:], output.get("beam_indices")
        ended = tokens == self.tokenizer.eos_token_id
        real = ended.cumsum(dim=1) - ended.int() == 0
        rows = torch.arange(len(tokens), device=tokens.device)
        chosen = []
        for step, logits in enumerate(output.logits[: tokens.shape[1]]):
            logits = logits if beams is None else logits[beams[:, step].clamp(min=0).long()]
            chosen.append(logits.log_softmax(dim=1)[rows, tokens[:, step]])
        return {"tokens": tokens, "log_chances": torch.stack(chosen, 1).where(real, 0).sum(1), "counts": real.sum(1)}

    def postprocess(self, outputs: dict[str, torch.Tensor]) -> list[tuple[str, float, int]]:
        """Each text, its log probability and its number of tokens."""
        texts = self.processor.batch_decode(outputs["tokens"], skip_special_tokens=True)
        return list(zip(texts, outputs["log_chances"].tolist(), outputs["counts"].tolist(), strict=True))

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        super().save_pretrained(save_directory, **kwargs)
        if self.frontend is not None:
            self.frontend.save_pretrained(Path(save_directory, FRONTEND_FOLDER))
