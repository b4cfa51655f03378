# The fused translator for the synthetic videos, on the features of a recogniser trained by smkd-small.
extends: stochastic-flow
model:
  hidden_size: 64
  intermediate_size: 128
  num_attention_heads: 2
  encoder_layers: 1
  decoder_layers: 1
  dropout: 0.1
training:
  num_train_epochs: 30
  learning_rate: 0.004
  lr_scheduler_type: linear
  eval_steps: 0.25
schedule:
  metric: chrf
  protocol: plain
  stop_below_learning_rate: null
  search_num_beams: []
