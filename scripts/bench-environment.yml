# What only the benchmarks need: a rival, and an instruction counter.
name: dredge-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - restic=0.18
  - valgrind
