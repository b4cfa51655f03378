# SMKD for the synthetic videos: a small backbone from random weights, on small frames.
extends: smkd
model:
  backbone: {model_type: resnet, layer_type: basic, embedding_size: 16, depths: [1, 1, 1], hidden_sizes: [16, 32, 96]}
  hidden_size: 128
  lstm_layers: 1
pretrained:
  image_model: null
inputs:
  frame_rate: 12.5
  resize: 64
  crop: 56
  colour_change: 1
training:
  num_train_epochs: 8
  per_device_train_batch_size: 4
  per_device_eval_batch_size: 16
  dataloader_num_workers: 0
  learning_rate: 0.003
  lr_scheduler_type: linear
  warmup_steps: 0.05
  max_grad_norm: 5
  eval_steps: 0.25
schedule:
  cut_at_epochs: []
