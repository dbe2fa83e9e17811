# Hybrid on SLURP with a small encoder trained from nothing: a few minutes on a laptop.
data:
  fetch: slurp
model:
  architecture: hybrid
  encoder: scratch
  scratch: {vocabulary: 4000, layers: 4, width: 128, heads: 4, inner_width: 512}
  dropout: 0.1
  ood_ratio: 1
train:
  epochs: 16
  batch_size: 64
  learning_rate: 1.5e-3
  slot_loss_weight: 3
  piece_masking: 0.05
