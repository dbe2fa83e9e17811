# Hybrid on SLURP with the paper's encoder (a 1.1 GB download). These settings are not tuned.
data:
  fetch: slurp
model:
  architecture: hybrid
  encoder: FacebookAI/xlm-roberta-base
  dropout: 0.1
  ood_ratio: 1
train:
  epochs: 20
  batch_size: 64
  learning_rate: 5e-5
  head_lr_scale: 20
  slot_loss_weight: 3
