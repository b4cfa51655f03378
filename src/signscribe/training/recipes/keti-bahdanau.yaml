# Ko et al. (2018): the GRU with Bahdanau attention.
extends: keti-luong
model:
  architecture: bahdanau
