# Sentence pairs on a pretrained English encoder (a 90 MB download).
task: nli
data:
  path: ../examples/implicatives.jsonl
model:
  encoder: sentence-transformers/all-MiniLM-L6-v2
routing:
  classifier_width: 0
  # With `basic`, the upper layers get experts and the keys below apply. That has not scored better.
  dispatcher: none
  modules: 4
  clusters: 4
  # Experts can specialise only while an agent keeps to its path.
  table_rate: 0.01
  first_epsilon: 0.2
  last_epsilon: 0.02
train:
  epochs: 2
  batch_size: 32
  learning_rate: 4e-4
  head_lr_scale: 10
