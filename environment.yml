# Builds linemill without root. See docs/install.md.
name: linemill
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake >=3.22
  - cxx-compiler
  - ninja
  - pkg-config
  - fmt
  - isa-l
  - libdeflate
  - libhwy
  - liburing
  - openssl >=3
  - pcre2 >=10.39
  - simdjson
  - xxhash >=0.8
  - zstd
  # For the tests
  - gtest
  - jq
  - pytest
