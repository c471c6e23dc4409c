# The C++ and shell linters. Pinned, because each release formats and warns differently.
name: dredge-lint
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang=22
  - compiler-rt=22
  - shellcheck
