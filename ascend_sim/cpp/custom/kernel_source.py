"""The source that an operator's kernel is built from: what the vendor's build puts before it, and its entry."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ascend_sim.cpp.compiler import HEADERS
from ascend_sim.cpp.custom.call import OperatorCall
from ascend_sim.cpp.custom.folder import plain
from ascend_sim.cpp.custom.graph_types import CONSTANTS, TYPES
from ascend_sim.cpp.custom.macros import arguments_at, calls_of, number_or_none
from ascend_sim.cpp.custom.template_keys import Instance, TemplateKeys
from ascend_sim.cpp.custom.tiling_structs import TilingStructs
from ascend_sim.errors import SimError

ENTRY = "ascend_sim_operator"
_KERNEL = re.compile(r"__global__[^;{]*?\bvoid\b[^;{(]*?(\w+)\s*\(")
_HOST_HEADERS = "ascend_sim/graph.h", "tiling/tiling_api.h", "ascend_sim/operator/all.h"
"""Some kernels include these too. They name DT_FLOAT and its like, so they go before the macros of those names."""


def _preamble(call: OperatorCall, key: int) -> str:
    """The key, and each parameter's dtype and format, as macros."""
    macros: dict[str, object] = {**CONSTANTS, "TILING_KEY_VAR": f"{key}UL"}
    for each in call.parameters:
        name = each.definition.name.upper() + ("_REF" if each.in_place else "")
        macros |= {f"ORIG_DTYPE_{name}": each.dtype, f"FORMAT_{name}": each.format}
        if each.dtype in TYPES:
            macros[f"DTYPE_{name}"] = TYPES[each.dtype].cpp
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def text_to_scan(call: OperatorCall, path: Path, key: int) -> str:
    """Without ascend_sim/operator/kernel.h, whose macros the preprocessor so leaves in place."""
    return f'{_preamble(call, key)}#define SIM_SCAN\n#include "{path}"\n'


class KernelSource:
    def __init__(self, path: Path, function: str, scanned: str) -> None:
        """`scanned` is `text_to_scan` after the preprocessor."""
        self._path = path
        self._host_headers = [each for each in _HOST_HEADERS if f'"{HEADERS / each}"' in scanned]
        self._text = text = re.sub(r"^#.*", "", scanned, flags=re.MULTILINE)
        self.templates = TemplateKeys(text)
        kernels = {found[1]: found.end() for found in _KERNEL.finditer(text)}
        named = [each for each in kernels if plain(each) == plain(function)] or list(kernels)
        if len(named) != 1:
            raise SimError(f"{path} has no __global__ function for {function}; name the kernel after the operator")
        self._function, self._parameter_count = named[0], len(arguments_at(text, kernels[named[0]]))

    def text(self, call: OperatorCall, key: int, structs: TilingStructs) -> str:
        self._check_key(key)
        instance = self.templates.instance(key)
        default = next((", ".join(words) for words in calls_of("REGISTER_TILING_DEFAULT", self._text)), None)
        lines = [
            *(f'#include "{each}"' for each in self._host_headers),
            _preamble(call, key),
            '#include "ascend_sim/operator/kernel.h"',
            *(() if default else structs.definitions(call.name)),
            *self._choose_struct(instance.tiling_struct or default or structs.registered(call.name, key)),
            f'#include "{self._path}"',
            self._entry(call, instance),
        ]
        return "\n".join(lines)

    def _check_key(self, key: int) -> None:
        tests = (*calls_of("TILING_KEY_IS", self._text), *calls_of("TILING_KEY_LIST", self._text))
        keys = list(dict.fromkeys(number_or_none(word) for words in tests for word in words))
        if keys and None not in keys and key not in keys and not self.templates.parameters:
            raise SimError(
                f"the tiling function set the key {key}, and {self._path.name} has no TILING_KEY_IS({key});"
                f" add one, or set one of {', '.join(map(str, keys[:20]))}"
            )

    def _choose_struct(self, otherwise: str | None) -> Iterator[str]:
        """The one that GET_TILING_DATA reads. The conditions are text, which the preprocessor can weigh."""
        yield "#if 0"
        for condition, *struct in calls_of("REGISTER_TILING_FOR_TILINGKEY", self._text):
            yield "#elif " + " ".join(condition.replace('"', "").split())
            yield f"#define SIM_TILING_STRUCT {', '.join(struct)}"
        yield f"#else\n#define SIM_TILING_STRUCT {otherwise or 'NoTilingStructIsRegistered'}\n#endif"

    def _entry(self, call: OperatorCall, instance: Instance) -> str:
        names: Sequence[str] = call.kernel_parameters()
        if self._parameter_count != len(names):
            raise SimError(
                f"{self._function} has {self._parameter_count} parameters, and its OpDef makes {len(names)};"
                f" give it {', '.join(names)}"
            )
        own = [f"simPointer{index}" for index in range(len(names))]
        declaration = f"KERNEL_TASK_TYPE(TILING_KEY_VAR, {instance.kernel_type});" if instance.kernel_type else ""
        template = f"<{', '.join(instance.arguments)}>" if instance.arguments else ""
        # As lines of our own header, which findings do not list among their callers.
        return f"""#line 1 "{HEADERS}/ascend_sim/operator/kernel.h"
__global__ void {ENTRY}({", ".join(f"uint8_t* {each}" for each in own)}) {{
  {declaration}
  sim::splitWorkspace({own[-2]});
  {self._function}{template}({", ".join(f"sim::AnyPointer{{{each}}}" for each in own)});
}}
"""
