"""Naming the slip behind a refusal, which a parser's own words seldom do."""

import re

_FULL_WIDTH = "[\uff1a\uff0c\uff1b\uff1d\u3001\u3010\u3011\uff3b\uff3d\u201c\u201d\u2018\u2019]"
_RETYPE = "retype the full-width or curly punctuation in ASCII"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_EITHER = (
    (r"(?m)^\s*```", "remove the ``` lines"),
    (r"(?m)^\s*//", "remove the // comment"),
    (_FULL_WIDTH, _RETYPE),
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


def slip_in(value: object) -> str | None:
    """How to mend a refused key or value, if the way it is typed explains the refusal."""
    if not isinstance(value, str):
        return None
    if re.search(_FULL_WIDTH, value):
        return _RETYPE
    if re.fullmatch(r"\d+\s*(-|~|:|\.{2,3})\s*\d+(:[x*]?\d+)?", value):
        return "write plain digits, or for sweep and tune a range such as 16..64, 16..256:16 or 16..4096:x2"
    return "write numbers with no thousands separator" if re.fullmatch(r"\d{3}", value) else None


def with_thousands(items: list[str], tight: list[bool]) -> str | None:
    """A number with separators, if a list such as `[8,192, 16,384]` seems to hold one.

    `tight` says of each comma whether it has no space after it. `[64,128,256]` is three numbers.
    """
    if not any(tight):
        return None
    groups = "".join(item + ("," if joined else " ") for item, joined in zip(items, [*tight, False])).split()
    if padded := re.search(r"(?<![\w.])[1-9]\d{0,2},0\d\d\b", " ".join(groups)):
        return padded[0]
    joined = [each for each in groups if "," in each]
    if len(groups) == 1 and len(items) % 2 == 0:  # with no space at all, only round sizes give it away
        joined = [f"{high},{low}" for high, low in zip(items[::2], items[1::2])]
    if not joined or not all(map(_THOUSANDS.fullmatch, joined)):
        return None
    parts = [[int(part) for part in each.split(",")] for each in joined]
    if all(each[-1].bit_count() == 1 for each in parts):  # 128, 256 and 512 are sizes in their own right
        return None
    numbers = [int(each.replace(",", "")) for each in joined]
    if all(part % 16 == 0 for each in parts for part in each) and all(each.bit_count() > 1 for each in numbers):
        return None  # 64 and 768 are likelier sizes than 64,768
    round_sizes = all(each % 256 == 0 for each in numbers)
    return joined[0] if len(groups) > 1 or round_sizes else None
