# Ko et al. (2018): the Transformer of width 256, and otherwise Vaswani's base model and schedule.
extends: keti-luong
model:
  architecture: transformer
  encoder_layers: 6
  decoder_layers: 6
  num_attention_heads: 8
  intermediate_size: 2048
  dropout: 0.1
  label_smoothing: 0.1
training:
  learning_rate: 0.000988  # the peak of Vaswani's schedule: (256 × 4000)^-0.5
  lr_scheduler_type: inverse_sqrt
  warmup_steps: 4000
  adam_beta2: 0.98
  adam_epsilon: 1.0e-9
schedule:
  halve_every_epochs: null
