"""Exports that are imported on first use, so that a package starts without numba or torch."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_exports(
    package: str, homes: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, given the relative module of each name."""
    namespace = vars(sys.modules[package])

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(homes[name], package)
        namespace[name] = module if homes[name] == f".{name}" else getattr(module, name)
        return namespace[name]

    return find, lambda: sorted({*namespace, *homes})
