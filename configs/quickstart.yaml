# A very small Hybrid on the bundled synthetic corpus. It needs no download.
data:
  path: ../examples/assistant.jsonl
model:
  architecture: hybrid
  encoder: scratch
  scratch: {vocabulary: 500, layers: 2, width: 64, heads: 2, inner_width: 256}
train:
  epochs: 20
  batch_size: 32
  learning_rate: 3e-3
  slot_loss_weight: 3
