# Glosses to sentences, by a plain Transformer. That and the settings were chosen on PHOENIX-2014T's dev split.
model:
  model_type: stochastic_transformer
  variational: false
  winner_takes_all: false
  hidden_size: 256
  num_attention_heads: 4
  intermediate_size: 512
  dropout: 0.2
  inner_dropout: 0.1
  token_dropout: 0.1
  label_smoothing: 0.2
  embedding_batch_norm: false
  tie_output: true
inputs:
  kind: glosses
  gloss_dropout: 0.03
tokenizer:
  unit: word
target: text
training:
  num_train_epochs: 40
  per_device_train_batch_size: 64
  per_device_eval_batch_size: 64
  learning_rate: 0.001
  adam_beta2: 0.98
  weight_decay: 0.05
  eval_steps: 0.05
  lr_scheduler_type: reduce_lr_on_plateau
  lr_scheduler_kwargs: {factor: 0.6, patience: 2}
schedule:
  metric: bleu4
  protocol: signjoey
  min_steps: 400
  average_checkpoints: 6
  search_num_beams: [1, 4]
  search_length_penalty: [1, 1.5]
