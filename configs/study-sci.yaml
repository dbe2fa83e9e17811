# The whole protocol of "Dispatched Routing Networks" on the released SCI, with 300-d GloVe. The
# paper gives no rates or alpha, so those sweeps are ours. It is for a cluster: see slurm/array.sbatch.
base: sci-paper.yaml
set: {data.embeddings: glove, train.epochs: 300}
grid:
  data.variant: [joint, disjoint, mismatch, nested]
seeds: [1, 2, 3, 4, 5]
variants:
  Sequential: {routing.dispatcher: none, routing.encoder: lstm}
  CBOW: {routing.dispatcher: none}
  Signatures:
    routing: {dispatcher: signature, collaboration: [-0.1, 0]}
  K-means:
    routing: {dispatcher: kmeans, clusters: [5, 10, 20], collaboration: [-0.1, 0]}
  Agglomerative:
    routing: {dispatcher: agglomerative, clusters: [5, 10, 20], collaboration: [-0.1, 0]}
  Basic:
    routing: {dispatcher: basic, collaboration: [-0.1, 0]}
  AE:
    routing: {dispatcher: ae, autoencoder.alpha: [0.1, 0.5, 0.9], collaboration: [-0.1, 0]}
  AE attention:
    routing: {dispatcher: ae_attention, autoencoder.alpha: [0.1, 0.5, 0.9], collaboration: [-0.1, 0]}
  AE one-hot:
    routing: {dispatcher: ae_onehot, autoencoder.alpha: [0.1, 0.5, 0.9], collaboration: [-0.1, 0]}
  AE seq:
    routing: {dispatcher: ae_seq, autoencoder.alpha: [0.1, 0.5, 0.9], collaboration: [-0.1, 0]}
  # The other learners, and each reward, with the basic dispatcher.
  Q-learning:
    only: {data.variant: joint}
    routing: {learner: q_learning, table_rate: [0.003, 0.03, 0.3]}
  SARSA:
    only: {data.variant: joint}
    routing: {learner: sarsa, table_rate: [0.003, 0.03, 0.3]}
  REINFORCE:
    only: {data.variant: joint}
    routing: {learner: reinforce, table_rate: [0.003, 0.03, 0.3]}
  Actor-critic:
    only: {data.variant: joint}
    routing: {learner: actor_critic, table_rate: [0.003, 0.03, 0.3]}
  WPL:
    only: {data.variant: joint}
    routing: {learner: wpl, table_rate: [0.003, 0.03, 0.3]}
  Gumbel:
    only: {data.variant: joint}
    routing: {learner: gumbel, table_rate: [0.003, 0.03, 0.3]}
  Correct, collaboration:
    only: {data.variant: joint}
    routing: {reward: correct, collaboration: -0.1}
  Correct, no collaboration:
    only: {data.variant: joint}
    routing: {reward: correct, collaboration: 0}
  Negative loss, collaboration:
    only: {data.variant: joint}
    routing: {reward: negative_loss, collaboration: -0.1}
  Negative loss, no collaboration:
    only: {data.variant: joint}
    routing: {reward: negative_loss, collaboration: 0}
