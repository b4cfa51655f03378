# Continuous gloss recognition on the encoder of keypoints, with an n-gram model of the training glosses.
model:
  model_type: keypoint_ctc
  architecture: transformer
  hidden_size: 96
  convolution_layers: 2
  encoder_layers: 0
  norm_first: true
  dropout: 0.4
  ngram_order: 3
  ngram_weight: 0.7
  gloss_bonus: 1.8
inputs:
  parts: [body, hands]
  normalization: parts
  sampling: fractional
  frames_per_second: 15
  num_frames: 16
  picture_height: true
  trim: true
  mirror: false
  distortion: 0.8
  augmentation_factor: 32
training:
  num_train_epochs: 15
  per_device_train_batch_size: 16
  learning_rate: 0.004
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  weight_decay: 0.05
schedule:
  min_steps: 400
  max_draws_per_epoch: 24000
  metric: wer
generation:
  num_beams: 16
