# The routing paper's model, which learns its paths from rewards. docs/routing.md explains it.
# The rates were chosen on another corpus of implicatives, and have not been tried on SCI.
task: nli
data:
  fetch: sci
  variant: joint
  # Without `embeddings`, word vectors are learned. The paper's are `embeddings: glove`.
model:
  dropout: 0
routing:
  dispatcher: basic
  # Modules can specialise only while an agent keeps to its path.
  table_rate: 0.003
  first_epsilon: 0.1
  last_epsilon: 0.01
train:
  epochs: 40
  batch_size: 64
  learning_rate: 2.0e-3
  head_lr_scale: 0.3
  warmup: 0.2
  weight_decay: 0
  clip_norm: 5
  patience: 0
