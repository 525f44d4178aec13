"""Look at a plugin's source without running it."""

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

    def imports(self, tree: ast.Module) -> list[tuple[str, str]]:
        """Each imported name as the module calls it, and in full. Those inside functions count too."""
        package = self.name.split(".")[: None if self.path.name == "__init__.py" else -1]
        found = []
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                found += [(alias.asname or alias.name, alias.name) for alias in node.names]
                found += [(top, top) for alias in node.names if not alias.asname for top in alias.name.split(".")[:1]]
            elif isinstance(node, ast.ImportFrom):
                origin = [*(package[: len(package) + 1 - node.level] if node.level else ()), node.module]
                found += [
                    (each.asname or each.name, ".".join(filter(None, [*origin, each.name]))) for each in node.names
                ]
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
            for _, name in module.imports(tree):
                if (package := name.partition(".")[0]) not in _NEVER_THE_USERS:
                    found = _modules_along(name)
                    waiting += [each for each in found if package == own_package or not _is_library(each.path)]
    return {name: value for name, value in digests.items() if name not in PACKAGES}


def import_problem(target: str, untrusted: Path | None = None) -> str | None:
    """Why a class that a downloaded file names must not be imported, which would run its module.

    None if its source is outside the `untrusted` folder, and shows a class derived from one of ours.
    """
    modules = _modules_along(target)
    if not modules:
        return None if target.partition(".")[0] == "__main__" else "its module is not found; put it on PYTHONPATH"
    if untrusted and any(each.path.resolve().is_relative_to(untrusted.resolve()) for each in modules):
        return f"its source {modules[-1].path} came with the data"
    if not _is_derived_from_ours(target.replace(":", "."), frozenset()):
        return f"{modules[-1].path} shows no such class derived from Scene, Terrain, Driver or Policy"
    return None


def _is_derived_from_ours(dotted: str, seen: frozenset[str]) -> bool:
    if seen and dotted.partition(".")[0] in PACKAGES:
        return dotted.rpartition(".")[2][:1].isupper()
    if dotted in seen or not (modules := _modules_along(dotted)):
        return False
    module = modules[-1]
    tree, name = module.parsed(), dotted.removeprefix(f"{module.name}.")
    imports = module.imports(tree)

    def origins(local: str) -> list[str]:
        named = [full + local.removeprefix(alias) for alias, full in imports if f"{local}.".startswith(f"{alias}.")]
        return named + [full.removesuffix("*") + local for alias, full in imports if alias == "*"]

    bases = [
        ast.unparse(part)
        for node in ast.walk(tree)
        for source in _made_from(node, name.rpartition(".")[2])
        for part in ast.walk(source)
        if isinstance(part, ast.Name | ast.Attribute)
    ]
    if bases:
        parents = [each for base in bases for each in (*origins(base), f"{module.name}.{base}")]
    else:  # it may pass on another module's class, but one of ours would have been named as ours
        parents = [each for each in origins(name) if seen or each.partition(".")[0] not in PACKAGES]
    return any(_is_derived_from_ours(parent, seen | {dotted}) for parent in parents)


def _made_from(node: ast.AST, name: str) -> list[ast.expr]:
    """The bases of a class of this name, or the value that is assigned to it."""
    if isinstance(node, ast.ClassDef) and node.name == name:
        return node.bases
    return [node.value] if isinstance(node, ast.Assign) and name in map(ast.unparse, node.targets) else []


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
