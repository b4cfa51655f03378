# The default choice: a small Transformer on features in the signer's own frame, heavily augmented.
model:
  model_type: keypoint_seq2seq
  architecture: transformer
  hidden_size: 128
  convolution_layers: 3
  encoder_layers: 1
  decoder_layers: 1
  num_attention_heads: 4
  intermediate_size: 256
  norm_first: true
  dropout: 0.15
  label_smoothing: 0.1
inputs:
  parts: [body, hands]
  normalization: signer
  sampling: fractional
  frames_per_second: 12
  num_frames: 20
  trim: true
  mirror: true
  distortion: 1.0
  augmentation_factor: 8
tokenizer:
  unit: word
training:
  num_train_epochs: 15
  per_device_train_batch_size: 32
  learning_rate: 0.002
  lr_scheduler_type: cosine
  warmup_steps: 0.05
  weight_decay: 0.05
schedule:
  min_steps: 400
  metric: chrf
