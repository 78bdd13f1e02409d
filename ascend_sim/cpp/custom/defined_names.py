"""Which names a C++ source defines and which it uses, from its text alone, to find the sources that it links with."""

import re
from typing import NamedTuple

_NOT_CODE = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:[^"\\\n]|\\.)*"')
_DEFINITION = re.compile(
    r"^(?P<before>(?=\w)[^\n;{}()=]*?)(?P<owner>\w+::)?~?\b(?P<name>\w+)\s*\([^;{}]*\)[\w\s]*\{", re.MULTILINE
)
"""At the margin, as the vendor's style has every function that is not inside a class."""


class Defined(NamedTuple):
    """A method is Class::name."""

    all: set[str]
    exported: set[str]


def defined_in(text: str) -> Defined:
    found = list(_DEFINITION.finditer(_NOT_CODE.sub("", text)))
    exported = [each for each in found if each["owner"] or _is_exported_function(each["before"])]
    return Defined(*({(each["owner"] or "") + each["name"] for each in some} for some in (found, exported)))


def _is_exported_function(before: str) -> bool:
    """With nothing before its name it is a macro or a statement."""
    return bool(before) and not re.search(r"\b(static|inline|constexpr|template)\b", before)


def named_in(text: str) -> set[str]:
    """But for members, such as the method in context->GetPlatformInfo()."""
    return set(re.findall(r"(?<!\.)(?<!->)\b\w+", _NOT_CODE.sub("", text)))
