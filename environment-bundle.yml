# What launch/bundle builds with and packs. It has no libtorch, so that only the wheel's is found.
name: modex-bundle
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - patchelf=0.17.2
  - cuda-version=13.0
  - cuda-nvcc=13.0.88
  # Torch's CMake files and headers ask for these.
  - cuda-cudart-dev=13.0.96
  - cuda-nvrtc-dev=13.0.88
  - cuda-nvtx-dev=13.0.85
  - libcublas-dev=13.1.0.3
  - libcufft-dev=12.0.0.61
  - libcurand-dev=10.4.0.35
  - libcusolver-dev=12.0.4.66
  - libcusparse-dev=12.6.3.3
  - openmpi=5.0.10
  - hdf5=2.2.0=nompi*
  - highfive=3.3.0
  - yaml-cpp=0.8.0
  - gtest=1.17.0
  - gmock=1.17.0
  - libsentencepiece=0.2.1
  - libutf8proc=2.11.3
  - re2=2025.11.05
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - prometheus-cpp=1.3.0
  - nlohmann_json=3.12.0
  - libcurl=8.23.0
  - libarchive=3.8.7=lgpl*  # The other build links GPL code.
  - openssl=3.6.5
  - gxx=14.4.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config=0.29.2
