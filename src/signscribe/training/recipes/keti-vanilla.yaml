# Ko et al. (2018): the GRU without attention.
extends: keti-luong
model:
  architecture: vanilla
