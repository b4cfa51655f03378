# The Stochastic Transformer at the size of gloss2text. Its own noise replaces some of the dropout.
extends: gloss2text
model:
  variational: true
  winner_takes_all: true
  kl_weight: 0.3
  dropout: 0.15
  inner_dropout: 0.05
training:
  num_train_epochs: 36
