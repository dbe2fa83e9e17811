# The paper's table and a comparison of the learners, at a size for two cores. Give it data.path and
# data.embeddings. Each row's settings did best on the joint variant's dev split in single trials.
base: sci-paper.yaml
set: {routing.autoencoder.words: 300}
grid:
  data.variant: [joint, disjoint, mismatch, nested]
seeds: [1, 2, 3]
variants:
  Sequential: {routing.dispatcher: none, routing.encoder: lstm}
  CBOW: {routing.dispatcher: none}
  Signatures: {routing.dispatcher: signature}
  K-means: {routing.dispatcher: kmeans}
  Agglomerative: {routing.dispatcher: agglomerative}
  Basic:
    routing: {dispatcher: basic, clusters: 4, collaboration: 0, reward: [correct, negative_loss]}
    train.head_lr_scale: 1
  AE:
    routing: {dispatcher: ae, autoencoder.alpha: 0.1}
  AE attention:
    routing: {dispatcher: ae_attention, clusters: 4, collaboration: 0, autoencoder.alpha: 0.9}
  AE one-hot:
    routing: {dispatcher: ae_onehot, autoencoder.alpha: 0.1}
  AE seq:
    routing: {dispatcher: ae_seq, clusters: 4, collaboration: 0}
  # The learners, which have only the paths to find, in fewer epochs.
  Advantage:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: advantage, table_rate: [0.01, 0.3]}
  Q-learning:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: q_learning, table_rate: [0.01, 0.3]}
  SARSA:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: sarsa, table_rate: [0.01, 0.3]}
  REINFORCE:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: reinforce, table_rate: [0.01, 0.3]}
  Actor-critic:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: actor_critic, table_rate: [0.01, 0.3]}
  WPL:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: wpl, table_rate: [0.01, 0.3]}
  Gumbel:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, learner: gumbel, table_rate: [0.01, 0.3]}
  Advantage, negative loss:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, reward: negative_loss, table_rate: [0.01, 0.3]}
  Advantage, no collaboration:
    only: {data.variant: joint}
    train.epochs: 12
    routing: {dispatcher: signature, collaboration: 0, table_rate: [0.01, 0.3]}
