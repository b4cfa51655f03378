# Continuous gloss recognition on the encoder of keypoints, with an n-gram model of the training glosses.
model:
  model_type: keypoint_ctc
  architecture: transformer
  hidden_size: 96
  convolution_layers: 4
  encoder_layers: 0
  norm_first: true
  dropout: 0.1
  ngram_order: 3
  ngram_weight: 1.0
  gloss_bonus: 1.5
inputs:
  parts: [body, hands]
  normalization: parts
  sampling: fractional
  frames_per_second: 15
  num_frames: 16
  picture_height: true
  trim: true
  mirror: true
  distortion: 1.0
  augmentation_factor: 8
training:
  num_train_epochs: 15
  per_device_train_batch_size: 32
  learning_rate: 0.003
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  weight_decay: 0.05
  train_sampling_strategy: group_by_length
schedule:
  min_steps: 400
  metric: wer
generation:
  num_beams: 16
