# What tests, checks, benchmarks and `tokenize` need beside environment.yml
channels:
  - conda-forge
dependencies:
  - pytest
  - pytest-xdist
  - hypothesis
  - psutil
  - datasets
  - python-duckdb
  - pytorch-cpu
  - ruff
  - mypy
  - types-pyyaml
