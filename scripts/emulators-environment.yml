# What builds and runs the emulators of Azure and Google Cloud Storage.
name: dredge-emulators
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs>=22
  - go-nocgo
