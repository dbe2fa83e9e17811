# The recommended config through four updates, against Dense trained again at each timestep.
base: recommended.yaml
variants:
  Dense: {model.architecture: dense}
  Recommended:
seeds: [2]
trials: [0]
timesteps: [0, 1, 2, 3, 4]
