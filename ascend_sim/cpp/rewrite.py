"""Turning the vendor's extensions to C++, in preprocessed text, into calls of ascend_sim/launch.h. Lines stay put."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple
from zlib import crc32

_LITERAL = r"""R"([^()\s]*)\(.*?\)\1"|"(?:[^"\\\n]|\\.)*"|(?<![0-9a-fA-F])'(?:[^'\\\n]|\\.)*'"""
_BRACKET_OR_MORE = re.compile(rf"{_LITERAL}|^\#.*?$|>>>(?=\s*\()|->|[][(){{}}<>,;]", re.MULTILINE | re.DOTALL)
_QUALIFIER = re.compile(r"\[\s*(?:host\s*,\s*aicore|aicore(?:\s*,\s*host)?)\s*\]")
_MARKS = re.compile(r"__(?:global|cube|vector|kfc_workspace)__|__mix__\s*\([^)]*\)")
_TOKEN = re.compile(r"\w+|::|\S")
_KERNEL_NAME = re.compile(r"\bvoid\s+(?:(?:__\w+__(?:\s*\([^)]*\)+)?|inline|static)\s+)*([\w:]+)\s*(<[^(){};]*>)?\s*\(")
_LAUNCHER = re.compile(r"\b(?:uint32_t|int32_t|int|aclError|void)\s+aclrtlaunch_(\w+)\s*\(")
_UNNAMED = re.compile(r"(const\s+)?[\w:]+|.*([*&>]|\b(const|char|short|int|long))", re.DOTALL)
_LINE_MARKER = re.compile(r"^#.*", re.MULTILINE)
_TABLE = re.compile(r"__gm__\s+(?:[\w:]+\s+)+(\w+)\s*(?:\[[^][]*\]\s*)+(?==|\{)")
_POINTER = re.compile(r"[^<(]*(?:<.*>[^<(]*)?\*(?:\s*(?:const|__restrict\w*)\b)*\s*(?!const$|__restrict)\w+")
_C_LINKAGE = re.compile(r'extern\s*"C"(?!\s*\{)')
_NEARBY = 2000


class Rewritten(NamedTuple):
    text: str
    kinds: set[tuple[str, str]]
    """For its kernels: how many cube and vector cores each says that a block has. "0" and "0" if it does not say."""


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(text: str, defines: Collection[str] = ()) -> Rewritten:
    """`defines` are the names of those on the command line, which say where a launch project has its workspace."""
    tables, text = [*_tables(text)], text.replace("__gm__", " " * len("__gm__"))
    edits = tables + [_Edit(*each.span(), "") for pattern in (_QUALIFIER, _MARKS) for each in _in_code(pattern, text)]
    kinds: set[tuple[str, str]] = set()
    for each in _in_code(re.compile("<<<"), text):
        edits += _launch(text, each.start())
    for each in _in_code(re.compile("__global__"), text):
        edits += _kernel(text, each.start(), defines, kinds)
    if "aclrtlaunch_" in text:
        edits += _launchers(text)
    pieces: list[str] = []
    done = 0
    for start, end, new in sorted(edits):
        pieces += text[done:start], new, "\n" * text.count("\n", start, end)
        done = end
    return Rewritten("".join([*pieces, text[done:]]), kinds)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _in_code(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """The matches that are not inside quotes."""
    for match in pattern.finditer(text):
        if '"' not in re.sub(_LITERAL, "", text[_line_start(text, match.start()) : match.start()]):
            yield match


def _at_top_level(text: str, start: int, brackets: str = "([{") -> Iterator[re.Match[str]]:
    """The punctuation from `start` on that no bracket opened since then encloses."""
    closing, depth = brackets.translate(str.maketrans("([{<", ")]}>")), 0
    for match in _BRACKET_OR_MORE.finditer(text, start):
        if depth == 0:
            yield match
        depth += (match[0] in brackets) - (match[0] in closing)


def _items(text: str, start: int, brackets: str = "([{<") -> list[tuple[int, int]]:
    """The spans between the commas of the list that starts at `start`, up to its closing parenthesis."""
    spans = []
    for each in _at_top_level(text, start, brackets):
        if each[0] in ",)":
            spans.append((start, each.start()))
            start = each.end()
            if each[0] == ")":
                break
    return spans


def _body_or_end(text: str, parameters: list[tuple[int, int]]) -> re.Match[str] | None:
    """The brace or the semicolon that follows a function's parameters."""
    following = _at_top_level(text, parameters[-1][1] + 1) if parameters else ()
    return next((each for each in following if each[0] in "{;"), None)


def _code(text: str, span: tuple[int, int]) -> str:
    return " ".join(_LINE_MARKER.sub("", text[slice(*span)]).split())


def _callee_start(text: str, end: int) -> int:
    """Where `a::b<c>::f<d>` or `(*f)` starts, given its end."""
    start, angles, parentheses, after = end, 0, 0, "<"
    for token in reversed(list(_TOKEN.finditer(text, max(0, end - 10 * _NEARBY), end))):
        word = token[0]
        if not angles and not parentheses:
            is_name = word.isidentifier() and word not in ("else", "do", "return")
            ends_here = start == end and word in ">)"
            if not (ends_here or (is_name and after in ("<", "::")) or word == "::" or (word, after) == (">", "::")):
                break
        parentheses += (word == ")") - (word == "(")
        angles += 0 if parentheses else (word == ">") - (word == "<")
        start, after = token.start(), word
    return start


def _launch(text: str, at: int) -> list[_Edit]:
    close = next((each for each in _at_top_level(text, at + 3) if each[0] in (">>>", ";")), None)
    if not close or close[0] == ";" or text[:at].endswith(("operator", "operator ")):
        return []
    start = _callee_start(text, at)
    # The same launch must have the same number in the builds for both kinds of core, and no other launch may.
    marker = text.rfind("\n# ", 0, at)
    line, file = text[marker + 3 : text.index("\n", marker + 1)].split(" ", 1)
    place = file.rpartition('"')[0], int(line) + text.count("\n", marker + 1, at), at - _line_start(text, at)
    taken, passed = _forwarding(text, text.index("(", close.end()) + 1)
    opening = f"::sim::launch<{crc32(ascii(place).encode())}>([&]({taken}) {{ "
    return [_Edit(start, start, opening), _Edit(at, at + 3, f"({passed}); }}, "), _Edit(*close.span(), ")")]


def _forwarding(text: str, start: int) -> tuple[str, str]:
    """The parameters that take a launch's arguments, and what the kernel is called with.

    A 0 or a NULL is written again, since once it has been passed on it no longer converts to a pointer.
    """
    spans = _items(text, start, "([{")
    zeros = [each if each in ("0", "__null") else "" for each in (_code(text, span) for span in spans)]
    if not any(zeros) or spans != _items(text, start):  # a comma may be a template's
        return "auto&&... simArguments", "simArguments..."
    names = [f"simArgument{number}" for number in range(len(spans))]
    return ", ".join(f"auto&& {each}" for each in names), ", ".join(zero or name for zero, name in zip(zeros, names))


def _tables(text: str) -> Iterator[_Edit]:
    """Have each constant array in global memory announce itself as the program loads."""
    for head in _in_code(_TABLE, text):
        start = max(text.rfind(each, 0, head.start()) for each in ";{}") + 1
        words = set(_TOKEN.findall(_code(text, (start, head.end()))))
        end = next((each for each in _at_top_level(text, head.end()) if each[0] == ";"), None)
        if end and words & {"const", "constexpr"} and "template" not in words:
            table = f"::sim::ConstantTable<{head[1]}, {', '.join(map(repr, head[1]))}>"
            yield _Edit(end.end(), end.end(), f" static_assert(sizeof(::sim::Mention<::sim::AtLoad<{table}>::done>));")


def _launchers(text: str) -> Iterator[_Edit]:
    """Give a body to each aclrtlaunch_KERNEL that is only declared, as the vendor's build does in a library."""
    bodies: dict[str, list[_Edit]] = {}
    defined = set()
    for head in _in_code(_LAUNCHER, text):
        spans = _items(text, head.end())
        end = _body_or_end(text, spans)
        if not end or end[0] == "{":
            defined.add(head[1])
            continue
        edits, names = [_Edit(head.start(), head.start(), "__attribute__((weak)) ")], []
        for number, span in enumerate(spans):
            unnamed = _UNNAMED.fullmatch(parameter := _code(text, span))
            names.append(f"simArgument{number}" if unnamed else re.findall(r"\w+", parameter)[-1])
            edits += [_Edit(span[1], span[1], f" {names[-1]}")] if unnamed else []
        call = f'::sim::launchByName("{head[1]}", {", ".join(names)});'
        body = f"{{ {call} }}" if head[0].startswith("void") else f"{{ return {call} }}"
        bodies.setdefault(head[1], [*edits, _Edit(*end.span(), body)])
    return (edit for name, edits in bodies.items() if name not in defined for edit in edits)


def _kernel(text: str, at: int, defines: Collection[str], kinds: set[tuple[str, str]]) -> list[_Edit]:
    """Open a kernel's body with calls that say what it is."""
    start = max(text.rfind(each, 0, at) for each in ";{}") + 1
    if not (head := _KERNEL_NAME.search(text, start, at + _NEARBY)):
        return []
    spans = _items(text, head.end())
    if not (body := _body_or_end(text, spans)) or body[0] == ";":
        return []
    parameters = [each for span in spans if (each := _code(text, span).partition("=")[0].strip()) not in ("", "void")]
    names = [(re.findall(r"\w+", each) or [""])[-1] for each in parameters]
    declaration = text[start : head.end()]
    mix = re.search(r"__mix__\s*\(([^,]*),([^)]*)\)", declaration)
    cubes, vectors = map(str.strip, mix.groups()) if mix else (
        str(int("__cube__" in declaration)), str(int("__vector__" in declaration))
    )  # fmt: skip
    kinds.add((cubes, vectors))
    pointers = [name for name, each in zip(names, parameters) if _POINTER.fullmatch(each)]
    entry = ", ".join([f'"{head[1]}"', cubes, vectors, f'"{",".join(pointers)}"', *pointers])
    opening = f"::sim::enterKernel({entry});"
    if not re.search(r"\btemplate\s*<", declaration):
        types = _MARKS.sub("", ", ".join(parameters))
        opening += (
            f" struct SimKernel {{ static bool add() {{ return ::sim::addKernel<static_cast<void (*)({types})>"
            f'({head[1]})>("{head[1]}", "{",".join(names)}"); }} }}; (void)::sim::AtLoad<SimKernel>::done;'
        )
    marked = [name for name, each in zip(names, parameters) if "__kfc_workspace__" in each]
    place = 2 if "HAVE_TILING" in defines else 1
    if marked:
        opening += f" ::sim::systemWorkspace({marked[0]});"
    elif "HAVE_WORKSPACE" in defines and len(names) >= place and "*" in parameters[-place]:
        opening += f" ::sim::splitWorkspace({names[-place]});"
    return [*_beside_c_function(text, start, head), _Edit(body.end(), body.end(), opening)]


def _beside_c_function(text: str, start: int, head: re.Match[str]) -> list[_Edit]:
    """The chip has no C library, so a kernel may have a name such as tanh. Here it becomes an overload."""
    linkage = _C_LINKAGE.search(text, start, head.start())
    taken = linkage and re.search(rf"extern [\w *]+\b{head[1]} \(", text[:start])
    return [_Edit(*linkage.span(), "")] if linkage and taken else []
