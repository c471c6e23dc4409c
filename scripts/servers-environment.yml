# The database behind the tests' SQL catalog and Hive Metastore.
name: dredge-servers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql
