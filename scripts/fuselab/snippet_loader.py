"""Imports a snippet so that it finds its neighbours and the kit, as it does when copied out."""

import importlib.util
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any


class _LeavingNoBytecode(SourceFileLoader):
    """The bundled course is in site-packages, which must stay as it was installed."""

    def set_data(self, *args: Any, **named: Any) -> None:
        pass


class _SnippetFinder:
    """Libraries still keep their bytecode: without it, each import of PyTorch takes far longer."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        loader = spec and spec.loader
        if spec and isinstance(loader, SourceFileLoader) and _inside([loader.path], self._folders):
            spec.loader = _LeavingNoBytecode(name, loader.path)
            return spec
        return None


@contextmanager
def importable(*folders: Path) -> Iterator[None]:
    """Put the folders on the import path, and afterwards forget what came from them."""
    path, finder, loaded = sys.path[:], _SnippetFinder(folders), set(sys.modules)
    sys.path[:0] = map(str, folders)
    sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
    try:
        yield
    finally:
        # Two lessons may each have a fused.py.
        ours = [n for n in set(sys.modules) - loaded if _lies_in(sys.modules[n], folders)]
        for name in ours:
            del sys.modules[name]
        sys.path[:] = path
        sys.meta_path.remove(finder)


def _lies_in(module: ModuleType, folders: Sequence[Path]) -> bool:
    # A lesson's folder is a namespace package, which has a path but no file.
    names = getattr(module, "__dict__", {})
    places = [names["__file__"]] if names.get("__file__") else list(names.get("__path__", []))
    return _inside(places, folders)


def _inside(places: Sequence[str], folders: Sequence[Path]) -> bool:
    inside = [Path(p).relative_to(f) for p in places for f in folders if Path(p).is_relative_to(f)]
    # A reader's folder may hold their virtual environment.
    return any("site-packages" not in path.parts for path in inside)


def import_file(path: Path) -> ModuleType:
    """Import one file under its own stem. Call this inside `importable`."""
    known = sys.modules.get(path.stem)
    if known is not None and vars(known).get("__file__") == str(path):
        return known
    loader = _LeavingNoBytecode(path.stem, str(path))
    spec = importlib.util.spec_from_file_location(path.stem, path, loader=loader)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(path.stem, module)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        if sys.modules.get(path.stem) is module:
            del sys.modules[path.stem]
        raise
    return module
