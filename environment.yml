name: chrono-collect
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pychrono=10.0.0
  - numpy>=2
  - numba>=0.61
  - tbb
  - pyarrow>=17
  - gymnasium>=1.1
  - hydra-core=1.3
  - joblib>=1.4
  - pydantic>=2.8
  - pillow>=11
  - imagecodecs
  - rasterio>=1.4
  - matplotlib-base
  - jinja2
  - platformdirs
  - pyyaml
  - threadpoolctl
  - tqdm
  # Cameras: headless OpenGL, in software where there is no GPU, and video for the DreamerBench archives
  - moderngl
  - mesalib
  - libegl
  - libgl
  - av
  # To build the direct solver
  - pip
  - cxx-compiler
  - cmake
  - ninja
  - pybind11
  - scikit-build-core>=0.10
  # For tests, checks and benchmarks
  - pytest
  - pytest-xdist
  - hypothesis
  - psutil
  - datasets
  - python-duckdb
  - pytorch-cpu
  - nomkl
  - ruff
  - mypy
  - types-pyyaml
