"""What runs here and not under pyasc: Python that its compiler refuses, and names that only the simulator has."""

import ast
import linecache
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ascend_sim.asc.pyasc_names import PYASC_NAMES
from ascend_sim.isa.findings import Finding

_COMPILED = (
    ast.arguments, ast.arg, ast.keyword, ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop,
    ast.withitem, ast.AnnAssign, ast.Assert, ast.Assign, ast.AugAssign, ast.Attribute, ast.BinOp, ast.BoolOp, ast.Call,
    ast.Compare, ast.Constant, ast.Expr, ast.For, ast.FormattedValue, ast.If, ast.IfExp, ast.JoinedStr, ast.List,
    ast.Name, ast.Pass, ast.Return, ast.Slice, ast.Subscript, ast.Tuple, ast.UnaryOp, ast.While, ast.With,
)  # fmt: skip
_PLAIN_WORDS = {
    "ListComp": "a comprehension", "SetComp": "a comprehension", "DictComp": "a comprehension",
    "GeneratorExp": "a generator", "Lambda": "a lambda", "FunctionDef": "a nested function", "NamedExpr": "`:=`",
    "Starred": "unpacking with `*`", "Dict": "a dict", "Set": "a set", "Delete": "`del`", "ImportFrom": "`import`",
}  # fmt: skip
_ON_THE_HOST = {"simulate", "Simulation"}
_MAX_NAMED = 6


class Obstacle(NamedTuple):
    file: str
    line: int
    what: str


def _refused(node: ast.AST, in_loop: bool) -> str | None:
    match node:
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            return "`else` after a loop"
        case ast.For(target=ast.Name(), iter=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return None if name.endswith("range") else f"a loop over {name}"
        case ast.For():
            return "a loop that is not one variable over a range"
        case ast.Compare(ops=[_, _, *_]):
            return "a chain of comparisons"
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return "`in`"
        case ast.BoolOp(values=[_, _, _, *_]):
            return "three conditions without brackets"
        case ast.Assign(targets=[_, _, *_]):
            return "a chain of assignments"
        case ast.AugAssign(target=ast.Attribute()):
            return "an attribute changed in place"
        case ast.With(items=[_, _, *_]):
            return "`with` of several items"
        case ast.keyword(arg=None):
            return "unpacking with `**`"
        case ast.Return() if in_loop:
            return "`return` inside a loop"
    name = type(node).__name__
    return None if isinstance(node, _COMPILED) else _PLAIN_WORDS.get(name, f"`{name.lower()}`")


def _within(node: ast.AST, file: str, in_loop: bool) -> Iterator[Obstacle]:
    if what := _refused(node, in_loop):
        yield Obstacle(file, getattr(node, "lineno", 0), what)
    if isinstance(node, _COMPILED):
        loops = isinstance(node, ast.While) or (isinstance(node, ast.For) and "static_" not in ast.unparse(node.iter))
        for child in ast.iter_child_nodes(node):
            yield from _within(child, file, in_loop or loops)


@cache
def _own_names(file: str, source: str) -> list[Obstacle]:
    found = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(value=ast.Name(id="asc"), attr=name) if name not in PYASC_NAMES | _ON_THE_HOST:
                found.append(Obstacle(file, node.lineno, f"asc.{name}"))
    return found


def obstacles(definition: ast.FunctionDef, file: str) -> list[Obstacle]:
    """Those of one jit function, and the simulator's own names anywhere in its file."""
    found = [each for statement in definition.body for each in _within(statement, file, in_loop=False)]
    return found + _own_names(file, "".join(linecache.getlines(file)))


def not_pyasc(found: set[Obstacle]) -> Finding:
    """One warning for a kernel, at the first of them. Each kind is named once."""
    first, *_ = ordered = sorted(found)
    places: dict[str, str] = {}
    for file, line, what in ordered:
        places.setdefault(what, f"{what} (line {line}{'' if file == first.file else f' of {file}'})")
    named = ", ".join(list(places.values())[:_MAX_NAMED]) + (", and more" if len(places) > _MAX_NAMED else "")
    message = f"this runs here, but pyasc does not take {named}; the manual says what it takes"
    return Finding("not_pyasc", "warning", message, first.file, first.line)
