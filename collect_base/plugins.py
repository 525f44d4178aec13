"""Digests of a plugin's source."""

import ast
import hashlib
import importlib.util
import sys
from pathlib import Path
from typing import NamedTuple

from collect_base import PACKAGES

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_NEVER_THE_USERS = {*PACKAGES, "pychrono", *sys.stdlib_module_names}


class _Module(NamedTuple):
    name: str
    path: Path

    def parsed(self) -> ast.Module:
        try:
            return ast.parse(self.path.read_bytes())
        except (SyntaxError, ValueError):  # Python itself says so if anything does import it
            return ast.Module([], [])

    def imports(self, tree: ast.Module) -> list[str]:
        """Each imported name in full. Those inside functions count too."""
        package = self.name.split(".")[: None if self.path.name == "__init__.py" else -1]
        found = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                origin = [*(package[: len(package) + 1 - node.level] if node.level else ()), node.module]
                found += [".".join(filter(None, [*origin, each.name])) for each in node.names]
        return found


def digest(content: str) -> str:
    return hashlib.sha256(content.encode(errors="backslashreplace")).hexdigest()[:16]


def source_digests(target: str) -> dict[str, str]:
    """Of the class's module, and of the user's other modules that it imports, by name.

    Comments, layout and line endings do not count. Nor do installed libraries, other than the plugin's own.
    """
    own_package, digests = target.replace(":", ".").partition(".")[0], {}
    waiting = _modules_along(target)
    while waiting:
        if (module := waiting.pop()).name not in digests:
            digests[module.name] = digest(ast.unparse(tree := module.parsed()))
            for name in module.imports(tree):
                if (package := name.partition(".")[0]) not in _NEVER_THE_USERS:
                    found = _modules_along(name)
                    waiting += [each for each in found if package == own_package or not _is_library(each.path)]
    return {name: value for name, value in digests.items() if name not in PACKAGES}


def _modules_along(dotted: str) -> list[_Module]:
    """Those that importing this name would run, outermost first."""
    name, *parts = dotted.replace(":", ".").split(".")
    try:
        spec = importlib.util.find_spec(name)  # for a name without dots it imports nothing
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    modules = [_Module(name, Path(spec.origin))] if spec.origin and spec.origin.endswith(".py") else []
    folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    for part in filter(str.isidentifier, parts):
        name, folders = f"{name}.{part}", [folder / part for folder in folders]
        files = (file for folder in folders for file in (folder / "__init__.py", folder.with_suffix(".py")))
        if file := next(filter(Path.is_file, files), None):
            modules.append(_Module(name, file))
    return modules


def _is_library(path: Path) -> bool:
    return bool(_LIBRARY_FOLDERS.intersection(path.parts))
