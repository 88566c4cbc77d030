"""Lists the survey's models and names their cache folders, from the recipes' text alone.

A recipe is a function in recipes/ that returns an Example. Every third one of each file is held
out, so a new recipe goes at the end of its file.
"""

import ast
import functools
import hashlib
import importlib.metadata
import os
from collections.abc import Mapping
from pathlib import Path

CACHE = Path(os.environ.get("WICK_CACHE", Path.home() / ".cache" / "wick"))
FOLDER = Path(__file__).parent
LIBRARIES = ("timm", "torchvision", "transformers")

Definitions = Mapping[str, ast.stmt]  # a file's functions, classes and constants, by name


def definitions(source: str) -> Definitions:
    found: dict[str, ast.stmt] = {}
    for node in ast.parse(source).body:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
            ):
                found[name] = node
    return found


def recipes(defined: Definitions) -> list[str]:
    return [
        name
        for name, node in defined.items()
        if isinstance(node, ast.FunctionDef)
        and node.returns
        and ast.unparse(node.returns) == "Example"
    ]


class CodeOnly(ast.NodeTransformer):
    """Drops docstrings and type hints, which change no model."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)


def code_of(name: str, defined: Definitions) -> str:
    """The code of one definition, and of all that it uses."""
    texts: dict[str, str] = {}
    wanted = [name]
    while wanted:
        if (each := wanted.pop()) in defined and each not in texts:
            code = CodeOnly().visit(ast.parse(ast.unparse(defined[each])))
            texts[each] = ast.unparse(code)
            wanted += [node.id for node in ast.walk(code) if isinstance(node, ast.Name)]
    return "\n".join(texts[each] for each in sorted(texts))


FIELDS = {
    path.stem: definitions(path.read_text()) for path in sorted(FOLDER.glob("recipes/[a-z]*.py"))
}
FIELD_OF = {name: field for field, defined in FIELDS.items() for name in recipes(defined)}
HELD_OUT = [name for defined in FIELDS.values() for name in recipes(defined)[2::3]]
MODELS = [name for name in FIELD_OF if name not in HELD_OUT]
# The models that each name on the command line stands for.
SETS = {
    "survey": MODELS,
    "survey-held-out": HELD_OUT,
    **{field: [name for name in MODELS if FIELD_OF[name] == field] for field in FIELDS},
    **{name: [name] for name in FIELD_OF},
}


def recipe_hash(*texts: str) -> str:
    """As in bench/export.py, which imports PyTorch."""
    versions = [importlib.metadata.version(name) for name in ("torch", "executorch")]
    return hashlib.sha256("\0".join([*texts, *versions]).encode()).hexdigest()[:12]


@functools.cache
def common_code() -> tuple[Definitions, str]:
    layers, weights = (definitions((FOLDER / f).read_text()) for f in ("layers.py", "weights.py"))
    versions = [importlib.metadata.version(library) for library in LIBRARIES]
    return layers, " ".join([code_of("randomize", weights), *versions])


@functools.cache
def folder(name: str) -> Path:
    layers, rest = common_code()
    recipe = code_of(name, {**layers, **FIELDS[FIELD_OF[name]]})
    return CACHE / "survey" / f"{name}-{recipe_hash(recipe, rest)}"
