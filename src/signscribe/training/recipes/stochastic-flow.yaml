# arXiv 2309.01860: RGB and flow features, fused by cross-attention, into the Stochastic Transformer.
extends: stochastic
model:
  fusion: attention
inputs:
  flow: true
