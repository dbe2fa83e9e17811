# The best recipe for sentence pairs on word vectors. docs/routing.md explains it. Its values were
# chosen on another corpus of implicatives, and have not been tried on SCI.
task: nli
data:
  fetch: sci
  variant: joint
  # Without `embeddings`, word vectors are learned. The paper's are `embeddings: glove`.
model:
  dropout: 0
routing:
  dispatcher: basic
  learner: all_paths
  modules: 4
  width: 50
  classifier_width: 100
train:
  epochs: 40
  batch_size: 64
  learning_rate: 3.0e-3
  # For 8,000 pairs or more. Keep it well below the count of the words that decide the label.
  word_dropout: 40
  warmup: 0.1
  weight_decay: 0
  clip_norm: 5
  patience: 0
