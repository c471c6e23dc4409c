# What builds the wheel, beside environment.yml. ./dev adds Python's version.
name: dredge-wheel
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python
  - hatchling
  - nanobind>=2.12
  - patchelf
  - pyelftools
