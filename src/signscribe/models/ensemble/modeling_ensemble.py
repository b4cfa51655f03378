"""Separately trained models whose logits are averaged at each step."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModelForSeq2SeqLM
from transformers.utils import ModelOutput

from signscribe.errors import SignscribeError
from signscribe.labels import IGNORED_LABEL
from signscribe.models.base import described
from signscribe.models.ensemble.configuration_ensemble import SignEnsembleConfig
from signscribe.models.layers.cache import DecoderCache
from signscribe.models.seq2seq import SignSeq2SeqModel, SignSeq2SeqOutput


@dataclass
class MemberOutputs(ModelOutput):
    members: tuple[Any, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None


class EnsembleCache(DecoderCache):
    def __init__(self, members: int) -> None:
        super().__init__()
        self.members = [DecoderCache() for _ in range(members)]

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self.members[0].length

    def reorder_cache(self, beam_idx: Tensor) -> None:
        for member in self.members:
            member.reorder_cache(beam_idx)


class MemberEncoders(nn.Module):
    """Holds the members, since `generate` wants one encoder that reads the input for all of them."""

    def __init__(self, members: Sequence[Any]) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)
        self.main_input_name = members[0].main_input_name

    def forward(self, flow_features: Tensor | None = None, **kwargs: Any) -> MemberOutputs:
        """`generate` withholds the mask from an encoder whose catch-all is not called `kwargs`."""
        reads_flow = [getattr(member.config, "flow_size", None) for member in self.members]
        return MemberOutputs(
            tuple(
                member.encoder(**kwargs, flow_features=flow_features if flow or not any(reads_flow) else None)
                for member, flow in zip(self.members, reads_flow, strict=True)
            )
        )


class SignEnsembleForConditionalGeneration(SignSeq2SeqModel):
    config_class = SignEnsembleConfig

    def __init__(self, config: Any) -> None:
        super().__init__(config)
        if not config.members:
            raise SignscribeError("An ensemble needs members. Make one with from_models, or: signscribe ensemble")
        configs = [AutoConfig.for_model(**deepcopy(member)) for member in config.members]
        self.encoder = MemberEncoders([AutoModelForSeq2SeqLM.from_config(member) for member in configs])
        self.main_input_name = self.encoder.main_input_name
        self.post_init()

    @classmethod
    def from_models(cls, models: Sequence[Any]) -> Self:
        """The models must share their vocabulary and their input. Members that are ensembles join one by one."""
        members = [
            member for model in models for member in (model.encoder.members if isinstance(model, cls) else [model])
        ]
        if not all(isinstance(member, SignSeq2SeqModel) for member in members):
            raise SignscribeError("Recognisers and keypoints-lm models cannot be members of an ensemble.")
        if len({(member.config.vocab_size, member.main_input_name) for member in members}) != 1:
            raise SignscribeError("The members of an ensemble must have one vocabulary and one kind of input.")
        settings = [described(member.config) for member in members]
        ensemble = cls(SignEnsembleConfig(vocab_size=members[0].config.vocab_size, members=settings))
        for own, member in zip(ensemble.encoder.members, members, strict=True):
            own.load_state_dict(member.state_dict())
        ensemble.generation_config = deepcopy(models[0].generation_config)
        return ensemble.eval()

    def forward(
        self,
        input_features: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        flow_features: Tensor | None = None,
        input_ids: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: Any = None,
        cache: EnsembleCache | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> SignSeq2SeqOutput:
        """The arguments are the members'. `cross_attentions` has all their layers, one member after another."""
        members = self.encoder.members
        if encoder_outputs is None:
            inputs = {"input_features": input_features, "input_ids": input_ids, "flow_features": flow_features}
            encoder_outputs = self.encoder(**inputs, attention_mask=attention_mask)
        if cache is None and use_cache:
            cache = EnsembleCache(len(members))
        if decoder_input_ids is None and labels is not None:
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        shared = {"decoder_input_ids": decoder_input_ids, "output_attentions": kwargs.get("output_attentions")}
        outputs = [
            member(encoder_outputs=encoder_outputs.members[index], cache=cache and cache.members[index], **shared)
            for index, member in enumerate(members)
        ]
        logits, loss = torch.stack([output.logits for output in outputs]).mean(dim=0), None
        if labels is not None:
            total = nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="sum")
            loss = total / (kwargs.get("num_items_in_batch") or (labels != IGNORED_LABEL).sum())
        attentions: dict[str, Any] = {
            kind: tuple(layer for output in outputs for layer in output[kind]) if shared["output_attentions"] else None
            for kind in ("decoder_attentions", "cross_attentions")
        }
        return SignSeq2SeqOutput(loss=loss, logits=logits, cache=cache, **attentions)
