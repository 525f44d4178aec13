import ast

import pytest

from tests.support import ROOT

OURS = {"collect_base", "collectors", "conf", "drivers", "scenarios", "terrain"}
MAY_IMPORT = {
    "collect_base": set(),
    "drivers": {"collect_base"},
    "terrain": {"collect_base"},
    "conf": set(),
    "scenarios": {"collect_base", "drivers", "terrain", "pychrono"},
    "collectors": OURS,
}


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    sources = list((ROOT / package).rglob("*.py"))
    assert sources
    for source in sources:
        nodes = list(ast.walk(ast.parse(source.read_text())))
        modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        imported = {module.partition(".")[0] for module in modules} & (OURS | {"pychrono"})
        assert imported <= MAY_IMPORT[package] | {package}, source
