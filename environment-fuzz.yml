# The compiler of tests/fuzz/run. The libraries are those of environment.yml.
name: modex-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-22=22.1.0
  - compiler-rt22=22.1.0
  - llvm-tools-22=22.1.0  # For the symbolizer.
