# The default choice: five small convolutional encoders that vote with a Transformer decoder, heavily augmented.
model:
  model_type: keypoint_seq2seq
  architecture: transformer
  hidden_size: 128
  convolution_layers: 2
  gated_convolutions: true
  encoder_layers: 0
  decoder_layers: 1
  num_attention_heads: 4
  intermediate_size: 256
  norm_first: true
  dropout: 0.1
  label_smoothing: 0.1
  mixup: 2.0
  pool_hands: true
  shallow_parts: true
  progress: true
  balance_texts: true
  extra_views: [place, outline, upper_bones, upper_fingers]
  salience: true
inputs:
  parts: [body, hands]
  normalization: parts
  sampling: fractional
  frames_per_second: 10
  least_extraction_fps: 12
  num_frames: 16
  picture_height: true
  trim: true
  mirror: true
  distortion: 1.0
  augmentation_factor: 20
tokenizer:
  unit: word
training:
  num_train_epochs: 8
  per_device_train_batch_size: 32
  learning_rate: 0.004
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  weight_decay: 0.25
  eval_steps: 0.25
schedule:
  min_steps: 300
  max_draws_per_epoch: 24000
  metric: loss
  decay_all_weights: true
  muon: true
