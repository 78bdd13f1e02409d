"""Rules on the shape of the source that no linter here checks."""

import ast
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import grimp
import pytest

PACKAGE = Path(__file__).parents[1] / "ascend_sim"
TREES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted(PACKAGE.rglob("*.py"))
}
TRUTH_CALLS = ("bool", "any", "all", "isinstance", "startswith", "endswith")


def test_no_modules_import_each_other():
    """The graph includes imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("ascend_sim", cache_dir=None)
    try:
        TopologicalSorter({name: graph.find_modules_directly_imported_by(name) for name in graph.modules}).prepare()
    except CycleError as error:
        pytest.fail(" -> ".join(reversed(error.args[1])))


def type_names(tree):
    """Its classes, and its aliases: CamelCase names that are given a type expression at the top level."""
    yield from (node.name for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], ast.Subscript() | ast.BinOp()) | ast.AnnAssign(
                ast.Name(name), ast.Name("TypeAlias")
            ) if name.lstrip("_")[:1].isupper() and not name.isupper():
                yield name


def test_no_two_types_share_a_name():
    files = defaultdict(list)
    for file, tree in TREES.items():
        for name in type_names(tree):
            files[name].append(file)
    assert {name: found for name, found in files.items() if found[1:]} == {}


def boolean_names(tree):
    """Parameters, fields and properties that the source only ever declares as `bool`."""
    kinds = defaultdict(set)
    for node in ast.walk(tree):
        match node:
            case ast.arg(name, kind) | ast.AnnAssign(ast.Name(name), kind) | ast.FunctionDef(name, returns=kind) if (
                kind
            ):
                kinds[name].add(ast.unparse(kind))
    return {name for name, declared in kinds.items() if declared == {"bool"}}


def is_boolean(node, names):
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()):
            return True
        case ast.BoolOp(values=values):
            return all(is_boolean(each, names) for each in values)
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name)):
            return name in TRUTH_CALLS or name in names
        case ast.Name(name) | ast.Attribute(attr=name):
            return name in names
    return False


def is_sequence(node):
    match node:
        case ast.List() | ast.Tuple() | ast.ListComp() | ast.JoinedStr() | ast.Constant(str() | bytes()):
            return True
        case ast.Subscript(slice=ast.Slice()) | ast.Call(ast.Name("list" | "tuple" | "str")):
            return True
    return False


def multiplied_by_booleans(tree, names):
    products = (node for node in ast.walk(tree) if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult))
    return [
        node.lineno
        for node in products
        for one, other in ((node.left, node.right), (node.right, node.left))
        if is_sequence(one) and is_boolean(other, names)
    ]


def test_no_text_or_list_is_multiplied_by_a_boolean():
    names = boolean_names(ast.Module([node for tree in TREES.values() for node in tree.body], []))
    assert [f"{file}:{line}" for file, tree in TREES.items() for line in multiplied_by_booleans(tree, names)] == []


def test_the_checks_see_what_they_are_for():
    tree = ast.parse(
        "Row = dict[str, int]\nLIMIT = 2 * 3\nclass Row:\n  on: bool\n"
        "'s' * (n > 1)\nbool(n) * [1]\nviews[:1] * row.on\n' ' * n\n2 * (n > 1)"
    )
    assert list(type_names(tree)) == ["Row", "Row"]
    assert multiplied_by_booleans(tree, boolean_names(tree)) == [5, 6, 7]
