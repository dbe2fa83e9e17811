# Hybrid on SLURP with a pretrained 6-layer English encoder (a 90 MB download).
data:
  fetch: slurp
model:
  architecture: hybrid
  encoder: sentence-transformers/all-MiniLM-L6-v2
  dropout: 0.1
  ood_ratio: 1
train:
  epochs: 8
  batch_size: 64
  learning_rate: 2e-4
  head_lr_scale: 10
  slot_loss_weight: 3
