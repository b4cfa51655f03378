"""Frames to glosses: an image backbone, temporal convolutions, a BiLSTM, and one classifier for all of them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.utils.checkpoint import checkpoint

from signscribe.errors import SignscribeError
from signscribe.labels import FRAMES_PER_STEP
from signscribe.models.layers.backbone import backbone_width, frame_features, new_backbone
from signscribe.models.layers.ctc_loss import ctc_loss
from signscribe.models.layers.fusion import CrossModalFusion, SumFusion
from signscribe.models.layers.packing import Packing
from signscribe.models.recognizer import CTCOutput, SignCTCModel
from signscribe.models.smkd.configuration_smkd import SMKDConfig

INPUT_NAMES = {"rgb": "pixel_values", "flow": "flow_values"}
_CHANNELS = {"rgb": 3, "flow": 2}
_KERNEL, _MARGIN = 5, 6
_FRAMES_PER_CHECKPOINT = 32


def _mask(lengths: Tensor, length: int) -> Tensor:
    return torch.arange(length, device=lengths.device) < lengths[:, None]


def step_counts(frames: Tensor) -> Tensor:
    return (frames + FRAMES_PER_STEP - 1) // FRAMES_PER_STEP


class TemporalConvolutions(nn.Module):
    """Twice a convolution of 5 and a pooling of 2: each step sees 16 frames."""

    def __init__(self, input_size: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(nn.Conv1d(size, width, _KERNEL) for size in (input_size, width))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(2))

    def forward(self, features: Tensor, frames: Tensor) -> Tensor:
        """(batch, time, features) to (batch, ⌈time/4⌉, width). A clip is extended by its first and last frame."""
        lengths = FRAMES_PER_STEP * step_counts(frames) + 2 * _MARGIN
        times = torch.arange(
            -_MARGIN, features.shape[1] + -features.shape[1] % FRAMES_PER_STEP + _MARGIN, device=features.device
        )
        rows = torch.arange(len(features), device=features.device)[:, None]
        hidden = features[rows, times.clamp(min=0).minimum(frames[:, None] - 1)]
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            hidden, lengths = convolution(hidden.transpose(1, 2)).transpose(1, 2), lengths - (_KERNEL - 1)
            packing = Packing(hidden, _mask(lengths, hidden.shape[1]))
            hidden = packing.unpack(norm(packing.pack(hidden)).relu())
            hidden, lengths = hidden.unflatten(1, (-1, 2)).amax(dim=2), lengths // 2
        return hidden


class Stream(nn.Module):
    def __init__(self, config: Any, name: str) -> None:
        super().__init__()
        self.frozen = name == "flow" and config.streams == "both" and config.freeze_flow_backbone
        self.gradient_checkpointing = False
        self.backbone = new_backbone(config.backbone, _CHANNELS[name])
        self.temporal = TemporalConvolutions(backbone_width(self.backbone.config), config.hidden_size)

    def train(self, mode: bool = True) -> "Stream":
        super().train(mode)
        if self.frozen:
            self.backbone.eval().requires_grad_(False)
        return self

    def frame_features(self, frames: Tensor) -> Tensor:
        if not (self.gradient_checkpointing and self.backbone.training):
            return frame_features(self.backbone, frames)
        chunks = frames.tensor_split(max(1, len(frames) // _FRAMES_PER_CHECKPOINT))
        return torch.cat([checkpoint(frame_features, self.backbone, chunk, use_reentrant=False) for chunk in chunks])


class SharedClassifier(nn.Module):
    """z = ⟨f, w⟩ / ‖w‖, with no bias and no scale."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(classes, width))

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.weight, gain=2**0.5)

    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, nn.functional.normalize(self.weight, dim=1))


class SMKDForCTC(SignCTCModel):
    config_class = SMKDConfig
    main_input_name = "pixel_values"
    supports_gradient_checkpointing = True

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        names, width = list(INPUT_NAMES) if config.streams == "both" else [config.streams], config.hidden_size
        self.main_input_name = INPUT_NAMES[names[0]]
        self.streams: Any = nn.ModuleDict({name: Stream(config, name) for name in names})
        if config.streams == "both":
            attention = config.fusion == "attention"
            self.fusion = CrossModalFusion(width, positions=config.fusion_positions) if attention else SumFusion()
        dropout = config.dropout if config.lstm_layers > 1 else 0.0
        self.lstm = nn.LSTM(
            width, width // 2, config.lstm_layers, batch_first=True, dropout=dropout, bidirectional=True
        )
        self.classifier = SharedClassifier(width, config.vocab_size)
        self.post_init()
        self.train()

    def forward(
        self,
        pixel_values: Tensor | None = None,
        flow_values: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        **kwargs: Any,
    ) -> CTCOutput:
        """A clip with too few steps for its glosses adds nothing to the loss.

        Args:
            pixel_values: (batch, time, 3, height, width).
            flow_values: (batch, time, 2, height, width).
            attention_mask: (batch, time), 1 on real frames, with the padding last.
            labels: (batch, glosses), padded with -100.
        """
        given = self._check({"rgb": pixel_values, "flow": flow_values})
        packing = Packing(next(iter(given.values())), attention_mask)
        frames = packing.lengths
        visual = {
            name: stream.temporal(packing.unpack(stream.frame_features(packing.pack(given[name]))), frames)
            for name, stream in self.streams.items()
        }
        lengths = step_counts(frames)
        logits = self.classify(visual, lengths)
        if labels is None:
            return CTCOutput(logits=logits, lengths=lengths)
        terms = self._loss_terms(logits, {name: self.classifier(v) for name, v in visual.items()}, lengths, labels)
        logged = {name: value.detach() for name, value in terms.items()} if self.training else None
        return CTCOutput(torch.stack(list(terms.values())).sum(), logits, lengths, logged)

    def classify(self, visual: dict[str, Tensor], lengths: Tensor) -> Tensor:
        """From each stream's temporal features (batch, steps, width) to logits."""
        hidden = next(iter(visual.values()))
        steps = hidden.shape[1]
        if len(visual) == 2:
            hidden = self.fusion(visual["rgb"], visual["flow"], _mask(lengths, steps))
        hidden = hidden.to(self.dtype)
        sequences = pack_padded_sequence(hidden, lengths.cpu(), batch_first=True, enforce_sorted=False)
        with torch.autocast("cpu", enabled=False):  # many processors have no LSTM in 16 bits
            states = self.lstm(sequences)[0]
        return self.classifier(pad_packed_sequence(states, batch_first=True, total_length=steps)[0])

    def _check(self, given: dict[str, Any]) -> dict[str, Tensor]:
        for name, values in given.items():
            if name not in self.streams and values is not None:
                raise SignscribeError(f"This model was built without {name}, and would ignore {INPUT_NAMES[name]}.")
            if name in self.streams and values is None:
                raise SignscribeError(f"This model reads {name} and was given no {name}. Pass {INPUT_NAMES[name]}.")
            if values is not None and (values.ndim != 5 or values.shape[2] != _CHANNELS[name]):
                shape = f"(batch, time, {_CHANNELS[name]}, height, width)"
                raise SignscribeError(f"{INPUT_NAMES[name]} must be {shape}, not {tuple(values.shape)}.")
        return {name: given[name] for name in self.streams}

    def _loss_terms(
        self, logits: Tensor, streams: dict[str, Tensor], lengths: Tensor, labels: Tensor
    ) -> dict[str, Tensor]:
        config = self.config
        # Each clip's negative log likelihood, not divided by its number of glosses, is averaged over the batch.
        terms = {"ctc": ctc_loss(logits, lengths, labels) / len(labels)}
        for name, scores in streams.items():
            terms[f"ctc_{name}"] = config.stream_loss_weight * ctc_loss(scores, lengths, labels) / len(labels)
        if len(streams) == 2 and config.distillation_weight:
            mask, temperature = _mask(lengths, logits.shape[1]), config.distillation_temperature
            for name, scores in streams.items():
                pair = [(side[mask][:, 1:].float() / temperature).log_softmax(dim=1) for side in (logits, scores)]
                teacher, student = pair if config.teacher == "fused" else pair[::-1]
                divergence = nn.functional.kl_div(student, teacher.detach(), reduction="batchmean", log_target=True)
                terms[f"distillation_{name}"] = config.distillation_weight * temperature**2 * divergence
        return terms

    def enable_input_require_grads(self) -> None:
        """Called for checkpointing. There is no embedding to hook, and non-reentrant checkpoints need none."""
