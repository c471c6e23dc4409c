# What generates the C++ reference. Sphinx comes with tests/interop/requirements.txt, since it imports the module.
name: dredge-docs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - doxygen
