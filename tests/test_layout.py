import ast
import functools
import graphlib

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


@functools.cache
def imports():
    """For each of our modules, those that it names: also within a function, and for type checking only."""
    sources = [source.relative_to(ROOT) for package in OURS for source in (ROOT / package).rglob("*.py")]
    modules = {".".join(source.with_suffix("").parts).removesuffix(".__init__"): source for source in sources}

    def named(node):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (each if each in modules else node.module for each in inner)

    return {
        name: {each for node in ast.walk(ast.parse((ROOT / source).read_text())) for each in named(node)}
        for name, source in modules.items()
    }


def package_of(module):
    return module.partition(".")[0]


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    own = {name: found for name, found in imports().items() if package_of(name) == package}
    assert own
    for name, found in own.items():
        assert set(map(package_of, found)) & (OURS | {"pychrono"}) <= MAY_IMPORT[package] | {package}, name


def test_no_modules_import_each_other_in_a_circle():
    assert set(graphlib.TopologicalSorter(imports()).static_order()) >= imports().keys()


def test_what_scenes_share_imports_none_of_them():
    scenes = "scenarios.vehicles", "scenarios.arm", "scenarios.tabletop"
    for name, found in imports().items():
        if name.startswith(("scenarios.multibody", "scenarios.channels", "scenarios.health")):
            assert not [each for each in found if each.startswith(scenes)], name
