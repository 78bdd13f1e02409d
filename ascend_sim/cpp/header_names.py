"""The many names under which programs include our few headers. The build writes a short file for each."""

from pathlib import Path

from ascend_sim.cpp.cache import cache_entry, cache_folder, digest


def _named(pattern: str, names: str) -> list[str]:
    return [pattern.format(name) for name in names.split()]


_BASIC = [
    *_named("kernel_{}.h", "base_types common event log macros pop_stack_buffer tensor tpipe type utils"),
    *_named("kernel_{}_intf.h", "basic cube operator prof_trace vec"),
    *_named("kernel_struct_{}.h", "binary brcb data_copy fixpipe gather mm proposal transpose unary vdeq"),
    *_named(
        "kernel_operator_{}_intf.h",
        """atomic block_sync cache common data_copy determine_compute_sync dump_tensor fixpipe limits list_tensor mm
        proposal scalar set_atomic sys_var utils vec_binary vec_binary_scalar vec_brcb vec_cmpsel vec_createvecindex
        vec_duplicate vec_gather vec_gather_mask vec_mulcast vec_reduce vec_scatter vec_ternary_scalar vec_transpose
        vec_unary vec_vconv""",
    ),
]
_FAMILIES = {
    "math": """acos acosh asin asinh atan atanh axpy bitwise_and bitwise_not bitwise_or bitwise_xor ceil clamp cos cosh
        cumsum digamma erf erfc exp floor fma fmod frac hypot is_finite is_inf is_nan lgamma log logical_and
        logical_ands logical_not logical_or logical_ors logical_xor philox power rint round sign sin sincos sinh tan
        tanh trunc where xor""",
    "activation": """geglu gelu logsoftmax reglu sigmoid silu simplesoftmax softmax softmaxflash softmaxflashv2
        softmaxflashv3 softmaxgrad swiglu swish""",
    "normalization": """batchnorm deepnorm groupnorm layernorm layernorm_grad layernorm_grad_beta layernormgrad
        layernormgradbeta normalize rmsnorm welfordfinalize""",
    "quantization": "antiquantize ascend_antiquant ascend_dequant ascend_quant dequantize quantize",
    "reduce": "mean reduce reduce_xor_sum sum", "pad": "broadcast pad", "sort": "sort topk", "filter": "dropout",
    "index": "arithprogression", "select": "selectwithbytesmask", "transpose": "confusion_transpose transdata",
}  # fmt: skip


def _library(*patterns: str) -> list[str]:
    """The vector library's headers. Each pattern takes a folder and a family."""
    pairs = [(folder, name) for folder, names in _FAMILIES.items() for name in names.split()]
    return [pattern.format(*pair) for pattern in patterns for pair in pairs]


_RUNTIME = """continuous_vector infer_datatype_context infer_shape_context kernel_run_context runtime_attrs shape
    storage_format storage_shape tensor tiling_context tiling_parse_context"""
_UTILITY_FOLDERS = "", "op_host/", "op_common/op_host/"
_UTILITIES = [
    *_named("util/{}_util.h", "const math shape"),
    "tiling_base_util.h",
    *_named("infershape_{}_util.h", "broadcast elewise"),
]

_NAMES = {
    "kernel_operator.h": [
        *(folder + name for folder in ("", "basic_api/") for name in _BASIC),
        *_library("lib/{}/{}.h", "adv_api/{}/{}.h", "{}/{}.h", "lib/{}/kernel_operator_{}_intf.h"),
        *_named("{}/std/tuple.h", "lib utils"),
        *(
            folder + name
            for folder in ("", "utils/")
            for name in _named("std/{}.h", "algorithm cmath type_traits utility")
        ),
        "quantization/ascend_dequant_utils.h",
        *_named("utils/debug/asc_{}.h", "assert dump printf time"),
        "adv_api/kernel_api.h",
        "adv_api/utils/init_global_memory.h",
        "impl/dav_c220/kernel_operator_reg_others_impl.h",
        "lib/sigmoid/kernel_operator_sigmoid_intf.h",
    ],
    "ascend_sim/host_floats.h": ["opdev/bfloat16.h", "opdev/fp16_t.h", "util/bfloat16.h", "util/fp16.h"],
    "tiling/tiling_api.h": [
        "adv_api/tiling_api.h",
        *_library("tiling/{}/{}_tiling.h", "lib/{}/{}_tiling.h", "adv_api/{}/{}_tiling.h"),
    ],
    "tiling/platform/platform_ascendc.h": [
        "platform/platform_ascendc.h",
        "platform/soc_spec.h",
        "utils/tiling/platform/platform_ascendc.h",
    ],
    "ascend_sim/matmul.h": [
        f"{folder}/matmul/{name}.h"
        for folder in ("lib", "lib/matrix", "adv_api")
        for name in ("matmul", "matmul_client", "matmul_config", "constant_tiling", "tiling")
    ],
    "lib/matmul_intf.h": _named("{}/matmul_intf.h", "adv_api adv_api/matmul lib/matmul"),
    "ascend_sim/matmul_tilers.h": [
        f"{folder}/{name}.h"
        for folder in ("tiling/matmul", "tiling/matrix", "lib/matmul", "adv_api/matmul")
        for name in ("matmul_tiling", "matmul_tiling_base", "matmul_tilingdata", "bmm_tiling")
    ],
    "tikicpulib.h": ["cpu_debug_launch.h", "stub_def.h"],
    "acl/acl.h": _named("acl/acl_{}.h", "base rt"),
    "ascend_sim/graph.h": _named("graph/{}.h", "ascend_string ge_error_codes tensor types utils/type_utils"),
    "ascend_sim/operator/template_keys.h": _named("{}/tiling/template_argument.h", "ascendc/host_api utils"),
    "ascend_sim/operator/all.h": [
        *_named("exe_graph/runtime/{}.h", _RUNTIME),
        *_named("runtime/{}.h", _RUNTIME),
        *(folder + name for folder in _UTILITY_FOLDERS for name in _UTILITIES),
        *_named("platform/platform_{}.h", "info info_def infos_def"),
        *_named("register/{}.h", "device_op_impl_registry op_def op_def_registry op_impl_registry register_types"),
        "graph/operator.h",
    ],
    "ascend_sim/operator/prototypes.h": ["graph/operator_reg.h"],
    "ascend_sim/operator/system_log.h": [
        *_named("base/{}.h", "alog_pub dlog_pub err_msg log_types"),
        *_named("{}.h", "alog_pub dlog_pub slog toolchain/log_types toolchain/slog"),
    ],
    # Operators that do without these often define the same macros themselves.
    "ascend_sim/operator/logging.h": [
        "log/log.h",
        "log/error_code.h",
        "op_common/log/log.h",
        *(f"{folder}util/platform_util.h" for folder in _UTILITY_FOLDERS),
    ],
}


def other_headers() -> Path:
    """The folder of those files."""

    def write(entry: Path) -> None:
        for header, names in _NAMES.items():
            for path in (entry / "include" / name for name in names):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(f'#include "{header}"\n')

    return cache_entry(cache_folder("header_names") / digest(repr(_NAMES)), write) / "include"
