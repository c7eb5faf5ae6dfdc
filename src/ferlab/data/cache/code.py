"""A hash of the code behind a cached result, so that an edit or an upgrade is never answered with an old one."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

import ferlab
from ferlab.data.cache.keys import digest, hash_bytes


@cache  # a process goes on running the code that it imported, whatever happens to the files
def code_digest(module: ModuleType | None) -> str | None:
    """Of the module and all that it imports from ferlab or from its own package. None if it has no source file.

    It goes by content, so installing the same code again keeps the cache.
    """
    file = Path(getattr(module, "__file__", None) or "")
    if module is None or file.suffix != ".py" or not file.is_file():
        return None
    package = (module.__package__ or "").split(".")[0]
    root = file.parents[len(module.__package__.split("."))] if module.__package__ else file.parent
    roots = {package: root, "ferlab": Path(ferlab.__file__).parents[1]}
    sources: dict[Path, bytes] = {}
    waiting = [file]
    while waiting:
        if (file := waiting.pop()) not in sources:
            sources[file] = file.read_bytes()
            waiting += _imported_files(file, sources[file], roots)
    return digest(sorted(map(hash_bytes, sources.values())))


def _imported_files(file: Path, source: bytes, roots: dict[str, Path]) -> Iterator[Path]:
    for level, name in _imports(ast.parse(source)):
        parts = name.split(".")
        root = file.parents[level - 1] if level else roots.get(parts[0])
        if root is not None:
            candidates = [root.joinpath(*parts).with_suffix(".py"), root.joinpath(*parts, "__init__.py")]
        else:  # a script's helper lies beside it
            candidates = [roots[""] / f"{name}.py"] if "" in roots else []
        yield from (candidate for candidate in candidates if candidate.is_file())


def _imports(parent: ast.AST) -> Iterator[tuple[int, str]]:
    """The leading dots and the name of whatever may be a module."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.Import):
            yield from ((0, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from ((node.level, prefix + alias.name) for alias in node.names)
            if node.module:
                yield node.level, node.module
        elif not isinstance(node, ast.expr):  # no expression holds an import, and they are most of the tree
            yield from _imports(node)
