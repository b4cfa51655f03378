"""The fusion of RGB and optical-flow features (arXiv 2309.01860). Its formulas are reconstructed from the prose."""

import torch
from torch import Tensor, nn

from signscribe.errors import SignscribeError
from signscribe.models.layers.attention import Attention
from signscribe.models.layers.packing import Packing


class SumFusion(nn.Module):
    """F = R + O, the paper's simplest comparison. It is called like `CrossModalFusion`."""

    def forward(self, rgb: Tensor, flow: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        _check_streams(rgb, flow)
        return rgb + flow if attention_mask is None else (rgb + flow).masked_fill(attention_mask[..., None] == 0, 0)


class CrossModalFusion(nn.Module):
    """F = w₁·R + w₂·Att(O→R) + w₃·Att(R→O), where Att(X→Y) takes queries from X, and keys and values from Y.

    It fits into any `nn.Module` that has two streams of equal shape.

    Args:
        positions: add sinusoidal positions to what the attentions read. Without them, as in the paper, the result
            does not depend on the order of the flow frames that are attended to.
        initial_weight: of the two attentions. R starts at 1, so training starts near the model without flow.
    """

    def __init__(self, width: int, heads: int = 1, positions: bool = False, initial_weight: float = 0.1) -> None:
        super().__init__()
        self.positions, self.initial_weight = positions, initial_weight
        self.flow_to_rgb, self.rgb_to_flow = Attention(width, heads), Attention(width, heads)
        self.rgb_weight, self.attention_weights = nn.Parameter(torch.empty(1)), nn.Parameter(torch.empty(2))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.ones_(self.rgb_weight)
        nn.init.constant_(self.attention_weights, self.initial_weight)

    def forward(self, rgb: Tensor, flow: Tensor, attention_mask: Tensor | None = None) -> Tensor:
        """From two streams (batch, time, width) and their mask (batch, time), one stream that is 0 on padding."""
        _check_streams(rgb, flow)
        packing = Packing(rgb, attention_mask)
        rgb, flow = packing.pack(rgb), packing.pack(flow)
        fused = self.rgb_weight * rgb
        if self.positions:
            positions = packing.sinusoids(rgb.shape[-1]).to(rgb.dtype)
            rgb, flow = rgb + positions, flow + positions
        fused = fused + self.attention_weights[0] * self.flow_to_rgb(flow, packing, (rgb, packing))
        return packing.unpack(fused + self.attention_weights[1] * self.rgb_to_flow(rgb, packing, (flow, packing)))


def _check_streams(rgb: Tensor, flow: Tensor) -> None:
    if rgb.ndim != 3 or rgb.shape != flow.shape:
        shapes = f"{tuple(rgb.shape)} and {tuple(flow.shape)}"
        raise SignscribeError(f"The two streams must have one shape, (batch, time, width), not {shapes}.")
