# arXiv 2309.01860: SMKD on RGB and flow, fused by cross-attention.
# It starts from the recogniser of each stream: --set flow_model=runs/flow --set rgb_model=runs/rgb
extends: smkd
model:
  fusion: attention
inputs:
  streams: both
