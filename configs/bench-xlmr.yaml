# Hybrid in XLM-R base's layer shape with random weights, for timing on hosts with no network.
# Give it a corpus with data.path; bench/make_corpus.py writes one.
model:
  architecture: hybrid
  encoder: scratch
  scratch: {vocabulary: 8000, layers: 12, width: 768, heads: 12, inner_width: 3072}
  dropout: 0.1
  ood_ratio: 0
train:
  batch_size: 128
  learning_rate: 2e-5
  slot_loss_weight: 3
