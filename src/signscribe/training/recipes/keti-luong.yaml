# Ko et al. (2018), section 5: the GRU with Luong attention, which the paper's ablations use.
model:
  model_type: keypoint_seq2seq
  architecture: luong
  luong_score: general
  hidden_size: 256
  dropout: 0.8
inputs:
  parts: [body, hands, face]
  normalization: object_2d
  sampling: frame_skip
  num_frames: 50
  augmentation_factor: 100
tokenizer:
  unit: kkma
training:
  num_train_epochs: 50
  per_device_train_batch_size: 128
  learning_rate: 0.001
  lr_scheduler_type: constant
  max_grad_norm: 5
  eval_steps: 0.02
schedule:
  halve_every_epochs: 20
  metric: accuracy
