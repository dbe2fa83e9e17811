# Low-rank experts, with and without protected updates, against Dense trained again at each timestep.
base: slurp-tiny.yaml
set:
  train.epochs: 10
variants:
  Dense: {model.architecture: dense}
  Low-rank: {model.architecture: lowrank}
  "Low-rank, protected":
    {model.architecture: lowrank, train.expert_lr_scale: 4, train.head_lr_scale: 4, train.protection: 4}
trials: [0]
timesteps: [0, 1, 2, 3, 4]
