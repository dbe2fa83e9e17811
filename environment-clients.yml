# What the tests use a release with: a browser, a client of Rasa's, and ONNX Runtime. It has no PyTorch.
name: modex-clients
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - firefox=157.0
  - gtk3=3.24.52  # Firefox needs it, even with no window.
  - geckodriver=0.37.1
  - selenium=4.51.0
  - jsonschema=4.26.0
  - prometheus_client=0.26.0
  - tokenizers=0.22.2
  - sympy=1.14.0  # For ONNX Runtime's graph optimizer.
  - pip=26.2.1
  - pip:
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - opsdroid==0.31.0
