# The paper's study with XLM-R base, for a cluster: see docs/studies.md.
base: slurp-xlmr.yaml
set:
  train.patience: 10
variants:
  Dense: {model.architecture: dense}
  SUE: {model.architecture: sue}
  Hybrid: {model.architecture: hybrid, model.router: classifier}
  Prototype: {model.architecture: prototype}
  MOE: {model.architecture: moe}
  Individual: {model.architecture: individual}
  "Hybrid, no OOD label": {model.architecture: hybrid, model.router: classifier, model.ood_ratio: 0}
trials: [0, 1, 2, 3]
timesteps: [0, 1, 2, 3, 4]
