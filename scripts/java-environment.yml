# Runs the Java reference engines on machines that have no Maven.
name: dredge-java
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=17
  - maven
