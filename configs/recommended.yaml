# An adapter for each domain, on a pretrained English encoder (a 90 MB download).
data:
  fetch: slurp
model:
  architecture: adapter
  encoder: sentence-transformers/all-MiniLM-L6-v2
  dropout: 0.1
  slot_penalty: 1.5
train:
  min_epochs: 8
  learning_rate: 2e-4
  expert_lr_scale: 5
  head_lr_scale: 10
  slot_loss_weight: 3
  slot_swaps: 0.2
  label_smoothing: 0.1
  linear_probe: true
  ample_rows: 100
  protection: 2
