# Continuous gloss recognition on the encoder of keypoints, with an n-gram model of the training glosses.
model:
  model_type: keypoint_ctc
  architecture: gru
  hidden_size: 64
  convolution_layers: 1
  encoder_layers: 1
  dropout: 0.3
  steps_per_gloss: 3
  ngram_order: 3
  ngram_weight: 1.0
  gloss_bonus: 3.0
inputs:
  parts: [body, hands]
  normalization: parts
  sampling: fractional
  frames_per_second: 15
  num_frames: 16
  picture_height: true
  trim: true
  mirror: false
  distortion: 0.4
  time_warp: 1.2
  augmentation_factor: 32
training:
  num_train_epochs: 8
  per_device_train_batch_size: 16
  learning_rate: 0.008
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  weight_decay: 0.05
schedule:
  min_steps: 1200
  max_draws_per_epoch: 24000
  metric: wer
generation:
  num_beams: 16
