"""Findings are worded with the calls' Python names. A C++ kernel gets them as its own headers spell them."""

import re
from collections.abc import Callable, Container
from functools import cache

from ascend_sim.cpp.compiler import HEADERS
from ascend_sim.inputs.schema import fold

_PHRASES: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\bpipe_barrier\((\w+)\)": r"PipeBarrier<\1>()",
    r"\bascend_is_(ai[cv])\(\)": lambda found: f"ASCEND_IS_{found[1].upper()}",
    r"\bregister_matmul\b": "REGIST_MATMUL_OBJ",
    r"\b(en|de)que\b": lambda found: f"{found[1].title()}Que",
    r"\bcall init\(": "call Init(",
    r"\buse cast\b": "use Cast",
    r"(?<=[=(])(True|False)\b": lambda found: found[0].lower(),
    r", more blocks or asc\.repeat": " or more blocks",
}
# Not part of a file's name.
_PYTHON_NAME = re.compile(r"(?<![\w/-])[a-z][a-z0-9]*(?:_[a-z0-9]+)+(?![\w-]|\.\w)")


@cache
def _spellings() -> dict[str, str]:
    """By folded name. A field wins over the setter or the type that is named after it."""
    text = "".join(each.read_text() for each in sorted((HEADERS / "ascend_sim").glob("*.h")))
    calls = re.findall(r"\b[A-Z][a-z][A-Za-z0-9]*(?=[(,])", text)
    fields = re.findall(r"\b[a-z][a-z0-9]*[A-Z][A-Za-z0-9]*\b(?![(<])", text)
    return {fold(each): each for each in (*calls, *fields)}


def in_cpp(message: str, own_names: Container[str] = ()) -> str:
    """`own_names` are the user's, such as those of tensors, and stay as they are."""
    for pattern, spelt in _PHRASES.items():
        message = re.sub(pattern, spelt, message)
    return _PYTHON_NAME.sub(
        lambda found: found[0] if found[0] in own_names else _spellings().get(fold(found[0]), found[0]), message
    )
