# What collecting needs. ./run leaves out a package that is marked for another platform.
name: chrono-collect
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pychrono=10.0.0
  - numpy>=2
  - nomkl
  - numba>=0.62
  - llvmlite
  - tbb
  - pyarrow>=17
  - filelock>=4
  - gymnasium>=1.1
  - hydra-core=1.3
  - omegaconf
  - joblib>=1.4
  - pydantic>=2.10
  - pillow>=11
  - imagecodecs>=2026.1.14
  - rasterio>=1.4.4
  - matplotlib-base
  - jinja2
  - platformdirs
  - python-rapidjson
  - pyyaml
  - requests
  - ruamel.yaml
  - scipy
  - threadpoolctl
  - tqdm
  - urllib3>=2.2
  - webencodings
  # Releases by URL
  - fsspec>=2024.6
  - huggingface_hub
  - s3fs>=2024.6
  # Cameras: headless OpenGL, in software where there is no GPU, and video for the DreamerBench archives
  - moderngl
  - mesalib  # [linux]
  - libegl  # [linux]
  - libgl  # [linux]
  - av
  # Objects from mesh files
  - trimesh
  - coacd
  - rtree
  - networkx
  # To build the direct solver
  - pip
  - cxx-compiler
  - cmake
  - ninja
  - pybind11
  - scikit-build-core>=0.10
