# Everything that ./dev needs to build and test Dredge.
name: dredge
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - cxx-compiler
  - sysroot_linux-64=2.28 # The oldest glibc that the wheel runs on.
  - cmake
  - ninja
  - meson
  - pkg-config
  - ccache
  - mold
  # Libraries
  - libboost-headers
  - simdjson
  - nlohmann_json
  - tomlplusplus
  - libarrow
  - libarrow-compute
  - libparquet
  - croaring>=4
  - libdeflate
  - zstd
  - snappy
  - aws-sdk-cpp
  - azure-identity-cpp
  - azure-storage-files-datalake-cpp
  - libsqlite
  - libpq
  - libthrift
  - isa-l
  - xxhash
  - rocksdb
  - libutf8proc
  - cpp-httplib
  - openssl
  - zlib
  - cli11
  - fmt
  - indicators
  # Tests and benchmarks
  - doctest
  - benchmark
  - minio-server
