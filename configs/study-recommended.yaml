# The recommended config through four updates, against Dense trained again at each timestep.
base: recommended.yaml
variants:
  # The best on dev of three settings.
  Dense: {model.architecture: dense, train.learning_rate: 2.5e-4, train.head_lr_scale: 40}
  Recommended:
trials: [0]
timesteps: [0, 1, 2, 3, 4]
