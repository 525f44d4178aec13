# What tests, checks, benchmarks, `tokenize` and a local `judge` need beside environment.yml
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
  - torchvision
  - transformers
  - stable-baselines3
  - scikit-image
  - minio-server
  - ruff
  - mypy
  - types-pyyaml
  - types-requests
