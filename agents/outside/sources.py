"""The files that a Python bot imports from its own folder, found by reading and not by running."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path

ENDINGS = ("/__init__.py", *EXTENSION_SUFFIXES, ".py")  # in the order that Python tries them
NOT_A_BOTS = {"cubist_env", "cubist_agents", *sys.stdlib_module_names}
LIBRARY_FOLDERS = ("site-packages", "dist-packages")
IMPORTERS = ("import_module", "__import__")
ANY = "*"  # as the last part of a name: any module of that package


@dataclass
class Sources:
    """What is reached from one module by every import, those inside functions included."""

    folder: Path
    only: str | None = None  # the one package to follow, in a folder of installed ones
    modules: dict[str, Path] = field(default_factory=dict)
    imported: set[str] = field(default_factory=set)  # top-level names, of any folder

    @staticmethod
    def of_file(path: Path) -> Sources:
        sources = Sources(path.parent)
        sources._read("__main__", path)
        return sources

    @staticmethod
    def of_module(name: str, path: list[str]) -> Sources | None:
        """None if there is no such module, or it has no file."""
        top = name.partition(".")[0]
        try:
            place = top and place_of(PathFinder.find_spec(top, path) or find_spec(top))
        except ValueError:
            return None
        if not place:
            return None
        folder = Path(place).parent
        sources = Sources(folder, top if folder.name in LIBRARY_FOLDERS else None)
        sources._follow(name)
        return sources

    def find(self, name: str) -> Path | None:
        """The file in this folder that a module of this name would come from."""
        top = name.partition(".")[0]
        if not top or top in NOT_A_BOTS or self.only not in (None, top):
            return None
        paths = (self.folder / (name.replace(".", "/") + ending) for ending in ENDINGS)
        return next(filter(os.path.isfile, paths), None)

    def _follow(self, name: str) -> None:
        parts = name.split(".")
        self.imported |= {parts[0]} - {"", ANY}
        for depth, part in enumerate(parts):
            if part == ANY:
                for path in sorted(self.folder.joinpath(*parts[:depth]).glob("*")):
                    if path.stem.isidentifier():
                        self._follow(".".join([*parts[:depth], path.stem]))
            elif found := self.find(module := ".".join(parts[: depth + 1])):
                self._read(module, found)

    def _read(self, name: str, path: Path) -> None:
        if name in self.modules:
            return
        self.modules[name] = path
        try:
            tree = ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
            return  # compiled, or broken: importing it will say
        package = name.split(".")[: None if path.stem == "__init__" else -1]
        for imported in _imports(tree, package):
            self._follow(imported)


def place_of(spec: ModuleSpec | None) -> str | None:
    """A package's folder, or a module's file."""
    if spec is None:
        return None
    place = next(iter(spec.submodule_search_locations or ()), spec.has_location and spec.origin)
    return os.path.realpath(place) if place else None


def _imports(tree: ast.AST, package: list[str]) -> Iterator[str]:
    def absolute(name: str, level: int) -> list[str]:
        above = package[: len(package) + 1 - level] if level else []
        return [*above, *filter(None, name.split("."))]

    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module, names, level):
                yield from (".".join([*absolute(module or "", level), each.name]) for each in names)
            case ast.Call(ast.Name(call) | ast.Attribute(_, call), [first, *_]) if (
                call in IMPORTERS
            ):
                name = _name_asked(first)
                yield ".".join(absolute(name, len(name) - len(name.lstrip("."))))


def _name_asked(node: ast.expr) -> str:
    """The module that an expression names. One that is computed could be any of its package."""
    match node:
        case ast.Constant(str(name)):
            return name
        case ast.JoinedStr([ast.Constant(str(start)), *_]) | ast.BinOp(ast.Constant(str(start))):
            return start[: start.rfind(".") + 1] + ANY
    return ANY
