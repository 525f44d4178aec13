"""Renew the golden rows of each model whose version has risen:  ./run python -m tests.golden"""

from tests.golden import MODELS, path_of, read, version_of, write

for model in MODELS:
    if not path_of(model).exists() or read(model)["version"] < version_of(model):
        write(model, version_of(model))
        print(f"Wrote {path_of(model)}")
