# Everything that builds and runs modex on a CPU. launch/setup installs it.
name: modex
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.14.1=cpu_mkl*
  - mkl=2026.1.0
  - openmpi=5.0.11
  - gtest=1.17.0
  - gmock=1.17.0
  - cxx-compiler=2.0.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - pkg-config=0.29.2
  # Builds whose files agree from here on share the objects that have no tensors.
  - gxx=15.3.0
  - hdf5=2.2.0=nompi*
  - highfive=3.3.0
  - yaml-cpp=0.8.0
  - libsentencepiece=0.2.1
  - libutf8proc=2.11.3
  - re2=2025.11.05
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - prometheus-cpp=1.3.0
  - nlohmann_json=3.12.0
  - libcurl=8.23.0
  - libarchive=3.8.9
  - openssl=3.6.5
