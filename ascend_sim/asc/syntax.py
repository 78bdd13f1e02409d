"""The few places where pyasc's compiler reads a kernel differently from Python. Line numbers are kept."""

import ast
import inspect
from collections.abc import Callable
from numbers import Integral
from types import CellType, CodeType, FunctionType
from typing import Any

from ascend_sim.asc.types import ceildiv, number

_METHODS: dict[str, Callable[..., Any]] = {
    "ceildiv": ceildiv,
    "cast": number,
    "logical_and": lambda left, right: bool(left and right),
    "logical_or": lambda left, right: bool(left or right),
}
"""Those that pyasc's numbers have and Python's lack."""


def _method(owner: Any, name: str, argument: Any) -> Any:
    own = getattr(owner, name, None)
    return own(argument) if own else _METHODS[name](owner, argument)


def _divide(left: Any, right: Any) -> Any:
    """Run-time integers divide as in C."""
    if isinstance(left, Integral) and isinstance(right, Integral):
        quotient = abs(int(left)) // abs(int(right))
        return quotient if (left < 0) == (right < 0) else -quotient
    return left / right


_HELPERS = {"_asc_method": _method, "_asc_divide": _divide}


def _is_constant(annotation: ast.expr | None) -> bool:
    return annotation is not None and "ConstExpr" in ast.unparse(annotation)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, function: ast.FunctionDef) -> None:
        self.changed = False
        self._runtime = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
        self._runtime -= {each.arg for each in function.args.args if _is_constant(each.annotation)}

    def _varies(self, node: ast.AST) -> bool:
        """Whether a value is known only when the kernel runs: it comes from an argument, a loop or a `get_` call."""
        return any(
            (isinstance(each, ast.Name) and each.id in self._runtime)
            or (isinstance(each, ast.Attribute) and each.attr.startswith("get_"))
            for each in ast.walk(node)
        )

    def _mark(self, *targets: ast.AST) -> None:
        self._runtime |= {each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)}

    def _helper(self, name: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
        self.changed = True
        return ast.copy_location(ast.Call(ast.Name(name, ast.Load()), list(arguments), []), at)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if self._varies(node.value):
            self._mark(*node.targets)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        self.generic_visit(node)
        if node.value and self._varies(node.value):
            self._mark(node.target)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if not isinstance(node.op, ast.Div) or not isinstance(node.target, ast.Name):
            return self.generic_visit(node)
        value = ast.copy_location(ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value), node)
        return self.visit_Assign(ast.copy_location(ast.Assign([node.target], value), node))

    def visit_For(self, node: ast.For) -> ast.AST:
        if "static_range" not in ast.unparse(node.iter):
            self._mark(node.target)
        return self.generic_visit(node)

    def visit_With(self, node: ast.With) -> ast.AST:
        item = node.items[0]
        match node.items:
            case [ast.withitem(context_expr=ast.Call(func=ast.Attribute(attr="iterate")))]:
                self.changed = True
                loop = ast.For(
                    item.optional_vars or ast.Name("_asc_count", ast.Store()), item.context_expr, node.body, []
                )
                return self.visit_For(ast.copy_location(loop, node))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div) and self._varies(node):
            return self._helper("_asc_divide", node, node.left, node.right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Call(func=ast.Attribute(value=owner, attr=name), args=[argument], keywords=[]):
                if name in _METHODS and not isinstance(argument, ast.Starred):
                    return self._helper("_asc_method", node, owner, ast.Constant(name), argument)
        return node


def _inner_code(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)


def as_pyasc_reads(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, with `with x.iterate() as count` a loop, and with pyasc's integer methods and `/`."""
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        return function
    code = function.__code__
    try:
        lines, first = inspect.getsourcelines(code)
    except OSError:  # typed at a prompt, where it stays plain Python
        return function
    indented = lines[0][0].isspace()
    tree = ast.parse("".join(["if 1:\n", *lines] if indented else lines))
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    ast.increment_lineno(definition, first - (2 if indented else 1))
    rewriter = _Rewriter(definition)
    rewriter.visit(definition)
    if not rewriter.changed:
        return function
    # Inside a function with these parameters, the new code finds them all in cells.
    cells = dict(zip(code.co_freevars, function.__closure__ or ())) | {k: CellType(v) for k, v in _HELPERS.items()}
    module = ast.parse(f"def scope({', '.join(cells)}): pass")
    module.body[0].body = [definition]  # type: ignore[attr-defined]
    scope = _inner_code(compile(ast.fix_missing_locations(module), code.co_filename, "exec"), "scope")
    new = _inner_code(scope, definition.name)
    closure = tuple(cells.get(name, CellType(function)) for name in new.co_freevars)
    rewritten = FunctionType(new, function.__globals__, function.__name__, function.__defaults__, closure)
    rewritten.__qualname__ = function.__qualname__
    rewritten.__kwdefaults__ = function.__kwdefaults__
    return rewritten
