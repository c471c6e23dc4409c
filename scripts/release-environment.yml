# What reads the public headers when a release is pinned. Its Clang is that of lint-environment.yml.
name: dredge-release
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python-clang=22
