"""List or look up Python names by importing them.

This script runs in the virtual environment of the package under test, so it needs only the
standard library. `importing.py OUT PACKAGE` lists the public names of a package, and
`importing.py OUT` looks up the names on standard input. Both write {name: exists} to OUT,
since a package may print as it is imported.
"""

import ast
import importlib
import inspect
import json
import pkgutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType


def public_names(package: str) -> set[str]:
    """Return modules, what each defines or exports, and each class's own members."""
    found: dict[str, object] = {}
    for name, module in _modules(package):
        found[name] = module
        found |= {f"{name}.{key}": value for key, value in _exports(module, package)}
    # A class has several names. Its members are listed under the shortest.
    longest_first = sorted(found, key=lambda name: (-name.count("."), name))
    classes = {value: name for name in longest_first if isinstance(value := found[name], type)}
    members = {f"{name}.{key}" for cls, name in classes.items() for key in vars(cls)}
    return {name for name in {*found, *members} if "._" not in name}


def _modules(name: str) -> Iterator[tuple[str, ModuleType]]:
    try:
        module = importlib.import_module(name)
    except (Exception, SystemExit):  # noqa: BLE001  It needs something that is not installed.
        return
    yield name, module
    for child in pkgutil.iter_modules(vars(module).get("__path__", [])):
        if not child.name.startswith("_"):
            yield from _modules(f"{name}.{child.name}")


def _exports(module: ModuleType, package: str) -> Iterator[tuple[str, object]]:
    """Yield what a module defines or declares, and what a package takes from its own modules."""
    space = dict(vars(module))
    imported = _imported(module)
    for key, value in space.items():
        if isinstance(value, ModuleType):
            home = value.__name__
        else:
            home = imported.get(key) or getattr(value, "__module__", None) or module.__name__
        if str(home).partition(".")[0] == package and (
            "__path__" in space
            or key in space.get("__all__", ())
            or not (key in imported or isinstance(value, ModuleType))
        ):
            yield key, value


def _imported(module: ModuleType) -> dict[str, str]:
    """Map each name that a `from` statement binds to the module that it comes from."""
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, TypeError):  # an empty file, or an extension
        return {}
    return {
        alias.asname or alias.name: module.__name__ if node.level else node.module or ""
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }


def exists(name: str) -> bool | None:
    """Tell whether imports and attributes reach a name. None if a module fails to load."""
    parts = name.split(".")
    if not all(part.isidentifier() for part in parts):
        return False
    value: object = None
    for end, part in enumerate(parts, 1):
        path = ".".join(parts[:end])
        try:
            # A function may hide the module of the same name, which `from` still reaches.
            if end < len(parts) and path in sys.modules and hasattr(sys.modules[path], parts[end]):
                value = sys.modules[path]
            elif end > 1 and (hasattr(value, part) or part in dir(value)):
                value = getattr(value, part, None)
                # None stands in for an optional module, which may import when it is asked for.
                if value is None and end < len(parts):
                    value = importlib.import_module(path)
            else:
                value = importlib.import_module(path)
        except ModuleNotFoundError as error:
            return False if f"{path}.".startswith(f"{error.name}.") else None
        except (Exception, SystemExit):  # noqa: BLE001  Importing runs the package's code.
            return None
    return True


def main(out: str, package: str | None = None) -> None:
    warnings.simplefilter("ignore")
    names = public_names(package) if package else sys.stdin.read().splitlines()
    verdicts = {name: exists(name) for name in sorted(names)}
    Path(out).write_text(json.dumps({k: v for k, v in verdicts.items() if v is not None}))


if __name__ == "__main__":
    main(*sys.argv[1:])
