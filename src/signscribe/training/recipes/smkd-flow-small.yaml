# The fused recogniser for the synthetic videos. It starts from two models of smkd-small, as smkd-flow does.
extends: smkd-small
inputs:
  streams: both
training:
  num_train_epochs: 3
  learning_rate: 0.001
  eval_steps: 0.5
