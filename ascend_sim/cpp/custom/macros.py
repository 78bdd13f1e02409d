"""Reading the macro calls that the preprocessor has left in a kernel's text, with their arguments expanded."""

import re
from collections.abc import Iterator

from ascend_sim.cpp.custom.graph_types import CONSTANTS
from ascend_sim.errors import SimError

KERNEL_TYPES = {
    0: "AIV_ONLY",
    1: "AIC_ONLY",
    4: "MIX_AIV_1_0",
    5: "MIX_AIC_1_0",
    6: "MIX_AIC_1_1",
    7: "MIX_AIC_1_2",
    8: "AICORE",
}
_NAMES = (
    CONSTANTS
    | {f"C_{name}": number for name, number in CONSTANTS.items()}
    | {f"ASCENDC_TPL_{name}": number for number, name in KERNEL_TYPES.items()}
    | {f"ASCENDC_TPL_{bits}_BW": bits for bits in (1, 2, 4, 8)}
    | {"ASCENDC_TPL_UI_RANGE": 0, "ASCENDC_TPL_UI_LIST": 1, "ASCENDC_TPL_UI_MIX": 2, "false": 0, "true": 1}
)
_PUNCTUATION = re.compile(r'"(?:\\.|[^"\\])*"|[(),]')


def calls_of(name: str, text: str) -> Iterator[list[str]]:
    """The arguments of each call of `name`."""
    for found in re.finditer(rf"{name}(?<!\w{name})\s*\(", text):
        yield arguments_at(text, found.end())


def arguments_at(text: str, start: int) -> list[str]:
    """From just after an opening bracket to the one that closes it, cut at its own commas."""
    arguments, depth = [], 0
    for mark in _PUNCTUATION.finditer(text, start):
        if depth == 0 and mark[0] in ",)":
            arguments.append(text[start : mark.start()].strip())
            start = mark.end()
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth < 0:
            break
    return [each for each in arguments if each]


def number_or_none(text: str) -> int | None:
    word = text.strip("() \n").removeprefix("ge::")
    if found := re.fullmatch(r"(0x[\da-f]+|0b[01]+|0|[1-9][\d']*)[ul]*", word, re.IGNORECASE):
        return int(found[1].replace("'", ""), 0)
    return _NAMES.get(word)


def number(text: str, macro: str) -> int:
    if (value := number_or_none(text)) is None:
        raise SimError(f"{macro}: {text:.60} is not a plain number; write one, or a macro that stands for one")
    return value
