# The encoder of keypoints in front of a pretrained language model. T5 writes English, German, French and Romanian.
model:
  model_type: keypoint_lm
  architecture: transformer
  hidden_size: 128
  convolution_layers: 2
  encoder_layers: 0
  norm_first: true
  dropout: 0.1
  frames_per_token: 4
pretrained:
  language_model: google-t5/t5-small
inputs:
  parts: [body, hands]
  normalization: parts
  sampling: fractional
  frames_per_second: 12
  num_frames: 16
  picture_height: true
  trim: true
  mirror: true
  distortion: 0.5
training:
  num_train_epochs: 10
  per_device_train_batch_size: 16
  learning_rate: 0.003
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  eval_steps: 0.25
schedule:
  min_steps: 300
  kept_learning_rate: 0.15
  metric: chrf
