# The tests' independent references, the benchmark peer and the linters. modex itself needs none of it.
name: modex-dev
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytorch=2.14.1=cpu_mkl*
  - transformers=5.9.0
  - tokenizers=0.22.2
  - safetensors=0.7.0
  - seqeval=1.2.2
  - clang-tools=22.1.0
  - clang-22=22.1.0  # For the built-in headers that clang-tidy needs.
  - curl=8.23.0  # For the tutorial.
  - shellcheck=0.11.0
  - ruff=0.16.9
  - mypy=1.20.0
