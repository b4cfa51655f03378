# Voskou et al. (2021): the Stochastic Transformer on precomputed features of each frame.
model:
  model_type: stochastic_transformer
inputs:
  kind: features
tokenizer:
  unit: word
training:
  num_train_epochs: 500
  per_device_train_batch_size: 32
  per_device_eval_batch_size: 32
  learning_rate: 0.001
  adam_beta2: 0.998
  max_grad_norm: 0
  eval_steps: 80
  lr_scheduler_type: reduce_lr_on_plateau
  lr_scheduler_kwargs: {factor: 0.8, patience: 6}
  seed: 44
schedule:
  metric: bleu4
  protocol: signjoey
  stop_below_learning_rate: 1.0e-5
  search_num_beams: [1, 2, 3, 4, 5, 6]
  search_length_penalty: [0, 1, 2, 3]
