# The six architectures through five timesteps of SLURP, with a small encoder trained from nothing.
base: slurp-tiny.yaml
variants:
  Dense: {model.architecture: dense}
  SUE: {model.architecture: sue}
  Hybrid: {model.architecture: hybrid, model.router: classifier}
  Prototype: {model.architecture: prototype}
  MOE: {model.architecture: moe}
  Individual: {model.architecture: individual}
  "Hybrid, no OOD label": {model.architecture: hybrid, model.router: classifier, model.ood_ratio: 0}
  "Hybrid, head router": {model.architecture: hybrid, model.router: head}
trials: [0, 1]
timesteps: [0, 1, 2, 3, 4]
