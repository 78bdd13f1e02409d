"""Reading a jit function as pyasc's compiler does, by rewriting its source. Line numbers are kept."""

import ast
import inspect
from collections.abc import Callable
from types import CellType, CodeType, FunctionType
from typing import Any

from ascend_sim.asc import arithmetic
from ascend_sim.lang.recorder import while_round

_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.LShift: "lshift", ast.RShift: "rshift", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
}  # fmt: skip
_CONSTANT_MEMBERS = frozenset({"dtype", "shape", "bitwidth", "value"})


def _method(owner: Any, name: str, argument: Any) -> Any:
    own = getattr(owner, name, None)
    return own(argument) if own else arithmetic.METHODS[name](owner, argument)


def _carried(value: Any) -> Any:
    return arithmetic.at_run_time(value) if type(value) is int else value


_HELPERS: dict[str, Callable[..., Any]] = {
    "method": _method,
    "carried": _carried,
    "while_round": while_round,
    **{name: getattr(arithmetic, name) for name in ("at_run_time", "constant", "negative", "returned", "rounds")},
    **arithmetic.OPERATIONS,
}


def _helper(name: str, at: ast.AST, *arguments: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name(f"_asc_{name}", ast.Load()), list(arguments), []), at)


def _assigned(node: ast.AST) -> dict[str, int]:
    """The names that it sets, each with the first line that does."""
    names = [each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)]
    return {each.id: each.lineno for each in sorted(names, key=lambda each: -each.lineno)}


def _annotated(parameter: ast.arg, *words: str) -> bool:
    return parameter.annotation is not None and any(word in ast.unparse(parameter.annotation) for word in words)


class _Rewriter(ast.NodeTransformer):
    """Arithmetic goes through `arithmetic`, and so does each place at which a number becomes a run-time one."""

    def __init__(self, function: ast.FunctionDef) -> None:
        self._parameters = [*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs]
        self._constants = {each.arg for each in self._parameters if _annotated(each, "ConstExpr")}
        self._arguments = {each.arg for each in self._parameters} - self._constants
        self._first_set = _assigned(function)
        self._locals = self._arguments | self._first_set.keys()
        self._carried: set[str] = set()
        """What the enclosing loops change from round to round."""

    def rewrite(self, function: ast.FunctionDef) -> None:
        entry: list[ast.stmt] = []
        for each in self._parameters:
            if not _annotated(each, "Tensor", "Address", "TQue", "TBuf") or each.arg in self._constants:
                conversion = "constant" if each.arg in self._constants else "at_run_time"
                value = _helper(conversion, each, ast.Name(each.arg, ast.Load()))
                entry.append(ast.copy_location(ast.Assign([ast.Name(each.arg, ast.Store())], value), each))
        function.body = entry + [self.visit(each) for each in function.body]

    def visit_Return(self, node: ast.Return) -> ast.AST:
        self.generic_visit(node)
        node.value = node.value and _helper("returned", node.value, node.value)
        return node

    def _member(self, node: ast.Attribute | ast.Subscript, roots: set[str]) -> ast.AST:
        root: ast.expr = node
        while isinstance(root, ast.Attribute | ast.Subscript) and getattr(root, "attr", "") not in _CONSTANT_MEMBERS:
            root = root.value
        varies = isinstance(node.ctx, ast.Load) and isinstance(root, ast.Name) and root.id in roots
        self.generic_visit(node)
        return _helper("at_run_time", node, node) if varies else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        return self._member(node, self._locals)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return self._member(node, set() if isinstance(node.slice, ast.Slice) else self._arguments)

    def visit_match_case(self, node: ast.match_case) -> ast.AST:
        node.body = [self.visit(each) for each in node.body]  # a pattern may hold no call
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        has_calls = any(isinstance(each, ast.Call | ast.NamedExpr) for each in ast.walk(node.target))
        if has_calls or type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        old = ast.parse(ast.unparse(node.target), mode="eval").body
        for each in ast.walk(old):
            ast.copy_location(each, node.target)
        value = self._operation("i", node, old, node.op, node.value)
        return ast.copy_location(ast.Assign([self.visit(node.target)], value), node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if type(node.op) not in _OPERATORS:
            return self.generic_visit(node)
        return self._operation("", node, node.left, node.op, node.right)

    def _operation(self, prefix: str, at: ast.AST, left: ast.expr, op: ast.operator, right: ast.expr) -> ast.expr:
        if isinstance(op, ast.Div) and isinstance(left, ast.Name) and left.id in self._carried:
            left = _helper("carried", left, left)  # in the first round too
        return _helper(prefix + _OPERATORS[type(op)], at, self.visit(left), self.visit(right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.op, ast.USub) and not isinstance(node.operand, ast.Constant):
            return _helper("negative", node, node.operand)
        return node

    def _loop(self, node: ast.For | ast.While) -> ast.AST:
        outer = self._carried
        earlier = {name for name, line in self._first_set.items() if line < node.lineno}
        self._carried = outer | _assigned(node).keys() & earlier
        self.generic_visit(node)
        self._carried = outer
        return node

    def visit_While(self, node: ast.While) -> ast.AST:
        self._loop(node)
        node.test = _helper("while_round", node.test, node.test)
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        if "static_range" in ast.unparse(node.iter):
            return self.generic_visit(node)
        self._loop(node)
        node.iter = _helper("rounds", node.iter, node.iter)
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        match node.items:
            case [ast.withitem(context_expr=ast.Call(func=ast.Attribute(attr="iterate"))) as item]:
                target = item.optional_vars or ast.copy_location(ast.Name("_asc_count", ast.Store()), node)
                return self.visit_For(ast.copy_location(ast.For(target, item.context_expr, node.body, []), node))
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        node.args, node.keywords = [*map(self.visit, node.args)], [*map(self.visit, node.keywords)]
        if not isinstance(function := node.func, ast.Attribute):
            node.func = self.visit(function)
            return node
        function.value, name = self.visit(function.value), function.attr
        match node:
            case ast.Call(args=[argument], keywords=[]) if name in arithmetic.METHODS:
                if not isinstance(argument, ast.Starred):
                    return _helper("method", node, function.value, ast.Constant(name), argument)
        return _helper("at_run_time", node, node) if name.startswith("get_") else node


def _inner_code(code: CodeType, name: str) -> CodeType:
    return next(each for each in code.co_consts if isinstance(each, CodeType) and each.co_name == name)


def definition_of(function: Callable[..., Any]) -> ast.FunctionDef | None:
    """Its source, with the line numbers of its file. None for a lambda, or one that was typed at a prompt."""
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        return None
    try:
        lines, first = inspect.getsourcelines(function.__code__)
    except OSError:
        return None
    indented = lines[0][0].isspace()
    tree = ast.parse("".join(["if 1:\n", *lines] if indented else lines))
    definition = next(node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return ast.increment_lineno(definition, first - (2 if indented else 1))


def as_pyasc_reads(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, with pyasc's arithmetic and with `with x.iterate() as count` a loop. With no source it stays."""
    if (definition := definition_of(function)) is None:
        return function
    _Rewriter(definition).rewrite(definition)
    # Inside a function with these parameters, the new code finds them all in cells.
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or ()))
    cells |= {f"_asc_{name}": CellType(helper) for name, helper in _HELPERS.items()}
    module = ast.parse(f"def scope({', '.join(cells)}): pass")
    module.body[0].body = [definition]  # type: ignore[attr-defined]
    scope = _inner_code(compile(ast.fix_missing_locations(module), code.co_filename, "exec"), "scope")
    new = _inner_code(scope, definition.name)
    closure = tuple(cells.get(name, CellType(function)) for name in new.co_freevars)
    rewritten = FunctionType(new, function.__globals__, function.__name__, function.__defaults__, closure)
    rewritten.__qualname__ = function.__qualname__
    rewritten.__kwdefaults__ = function.__kwdefaults__
    return rewritten
