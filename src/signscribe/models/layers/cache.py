"""What a decoder remembers between the steps of `generate`."""

from torch import Tensor, nn

from signscribe.models.layers.packing import Packing


class DecoderCache:
    """The cache of the GRU and Transformer decoders.

    Attributes:
        state: for each layer, tensors with one row per hypothesis and sample. They follow the beams.
        memory: for each layer, what it computed from the encoder's output. All beams of a clip share it.
    """

    is_compileable = False

    def __init__(self) -> None:
        self.length = 0
        self.encoded: tuple[Tensor, Packing] | None = None
        self.state: dict[nn.Module, tuple[Tensor, ...]] = {}
        self.memory: dict[nn.Module, tuple[Tensor, ...]] = {}

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self.length

    def reorder_cache(self, beam_idx: Tensor) -> None:
        for layer, tensors in self.state.items():
            by_sample = (tensor.unflatten(0, (-1, len(beam_idx))) for tensor in tensors)
            self.state[layer] = tuple(tensor.index_select(1, beam_idx).flatten(0, 1) for tensor in by_sample)
