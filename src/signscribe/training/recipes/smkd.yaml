# SMKD as its repository trains it. For flow alone: --set streams=flow
model:
  model_type: smkd
pretrained:
  image_model: microsoft/resnet-18
inputs:
  kind: video
target: gloss
training:
  num_train_epochs: 40
  per_device_train_batch_size: 2
  per_device_eval_batch_size: 2
  train_sampling_strategy: group_by_length
  dataloader_num_workers: 2
  learning_rate: 0.0001
  weight_decay: 0.0001
  lr_scheduler_type: constant
  max_grad_norm: 0
  eval_steps: 0.025
schedule:
  metric: wer
  cut_at_epochs: [20, 35]
  coupled_weight_decay: true
generation:
  num_beams: 10
