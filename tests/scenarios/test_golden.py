"""A model's rows change only with its version."""

import pytest

from tests.golden import MODELS, changed_columns, read, rows_of, version_of

# They have kernels of their own, or many particles.
_SLOW = "tracks", "staggered", "chrono"


@pytest.mark.parametrize(
    ("model", "name"),
    [
        pytest.param(model, name, marks=[pytest.mark.slow] * (name in _SLOW))
        for model in MODELS
        for name in MODELS[model]
    ],
)
def test_rows_are_those_of_the_models_version(model, name):
    golden, case = read(model), MODELS[model][name]
    assert golden["version"] == version_of(model), "run python -m tests.golden to record the new version's rows"
    changed = changed_columns(golden["cases"][name], rows_of(case), case.tolerance)
    assert not changed, f"the {model} model's rows changed; undo that, or raise its version (docs/architecture.md)"
