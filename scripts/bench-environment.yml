# What only the benchmarks need: a rival, an instruction counter and a tracer of system calls.
name: dredge-bench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - restic=0.18
  - valgrind
  - strace
