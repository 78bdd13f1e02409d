"""Naming the slip behind a syntax error, which a parser's own words seldom do."""

import re

_EITHER = (
    (r"(?m)^\s*```", "remove the ``` lines"),
    (r"(?m)^\s*//", "remove the // comment"),
    ("[\uff1a\uff0c\u201c\u201d\u2018\u2019]", "retype the full-width or curly punctuation in ASCII"),
    (r'"[^"\n]*\\[^"\n]*"', "write a path with / in place of \\"),
)
_SLIPS = {
    "JSON": (
        *_EITHER,
        (r",\s*[}\]]", "remove the comma after the last item"),
        ("'", "use double quotes"),
        (r"\A[\[{]\s*\Z", "a .jsonl file has one whole record a line; name this one .json"),
    ),
    "YAML": (
        (r"(?m)^ *\t", "indent with spaces, not tabs"),
        *_EITHER,
        (r"(?m)^[\s-]*\w+:\S", "put a space after the colon"),
        (r"\A\w[^:\n]*\n", "write `key: value`, and start a title with #"),
    ),
}


def way_to_mend(text: str, line: int, syntax: str) -> str:
    """`line` counts from 1. A parser often notices a slip only on the line after it."""
    near = "\n".join(each[:200] for each in text.split("\n", line)[max(0, line - 2) : line])
    found = (advice for pattern, advice in _SLIPS[syntax] if re.search(pattern, near))
    return next(found, "check this line and the one before")
