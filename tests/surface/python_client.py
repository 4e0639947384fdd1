"""The names that the Python package exports, with their members and signatures."""

import ast
from collections.abc import Iterator
from pathlib import Path


def signature(function: ast.FunctionDef) -> str:
    if any(ast.unparse(decorator).endswith("property") for decorator in function.decorator_list):
        return f": {ast.unparse(function.returns or ast.Constant(None))}"
    return f"({ast.unparse(function.args)}) -> {ast.unparse(function.returns or ast.Constant(None))}"


def members(definition: ast.ClassDef) -> Iterator[str]:
    """Constructors are left out, since the library makes every instance."""
    for node in definition.body:
        if isinstance(node, ast.AnnAssign):
            yield f"{ast.unparse(node.target)}: {ast.unparse(node.annotation)}"
        elif isinstance(node, ast.FunctionDef) and node.name not in ("__init__", "__repr__"):
            yield node.name + signature(node)
    for part in ast.walk(definition):
        if isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store) and ast.unparse(part.value) == "self":
            yield part.attr


def describe(definition: ast.stmt, name: str) -> Iterator[str]:
    if isinstance(definition, ast.FunctionDef) and definition.name == name:
        yield name + signature(definition)
    elif isinstance(definition, ast.ClassDef) and definition.name == name:
        yield f"{name}({', '.join(map(ast.unparse, definition.bases))})".removesuffix("()")
        yield from (f"{name}.{member}" for member in members(definition) if member[0] != "_" or member[1] == "_")


def facts(package: Path) -> Iterator[str]:
    for statement in ast.parse((package / "__init__.py").read_bytes()).body:
        if isinstance(statement, ast.ImportFrom):
            module = package / f"{str(statement.module).removeprefix('tumble.')}.py"
            for definition in ast.parse(module.read_bytes()).body:
                for exported in statement.names:
                    yield from describe(definition, exported.name)
