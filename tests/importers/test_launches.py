import csv
import io
import re
import tracemalloc

import pytest

from ascend_sim.errors import SimError
from ascend_sim.importers.sources import read_source
from ascend_sim.studies.running import run_one

LINEAR = {
    "Name": "linear", "Type": "MatMulV3", "Duration(us)": "1234.5", "Block Dim": "24", "HF32 Eligible": "NO",
    "Input Shapes": '"64,256;128,256"', "Input Data Types": "DT_BF16;DT_BF16", "Input Formats": "ND;ND",
    "Output Shapes": '"64,128"', "Output Data Types": "DT_BF16", "Output Formats": "ND",
    "aicore_time(us)": "1000.0", "aic_total_cycles": "44400000", "aic_mac_time(us)": "3.25", "aiv_vec_time(us)": "0.0",
}  # fmt: skip


def row(inputs=None, output=None, types=None, formats=None, out_type=None, **cells):
    named = {
        "Input Shapes": inputs and f'"{inputs}"',
        "Output Shapes": output and f'"{output}"',
        "Input Data Types": types,
        "Input Formats": formats,
        "Output Data Types": out_type,
    }
    return LINEAR | {key: value for key, value in named.items() if value} | cells


def text_of(rows, delimiter=","):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, chip="910B1", encoding="utf-8"):
        path = tmp_path / "kernel_details.csv"
        path.write_bytes((content if isinstance(content, str) else text_of(content)).encode(encoding))
        return read_source(path, chip)

    return read


def calls_in(source):
    return tuple(int(re.search(r"(\d+) call", each["measured"]["note"])[1]) for each in source.records)


def test_repeats_become_one_scenario_with_median_times_and_a_count(read):
    times = [{"Duration(us)": time} for time in ("10", "900", "12")]
    source = read([row(**times[0]), row("32,256;128,256", "32,128"), row(**times[1]), row(**times[2])])
    assert calls_in(source) == (3, 1)
    first, second = source.scenarios()
    assert (first.m, first.n, first.k, first.b.transposed, first.a.dtype.name) == (64, 128, 256, True, "bfloat16")
    assert (first.measured.time_us, first.measured.cube_us, first.measured.vector_us) == (12, 3.25, None)
    assert "3 calls" in first.measured.note
    assert second.m == 32
    assert f"{second.name} 97% (1 x 1234.5 us), {first.name} 3% (3 x 12.0 us)" in source.notes[1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (row("64,256;256,128"), {"k": 256, "b": {"dtype": "bfloat16"}}),
        (row("256,64;256,128"), {"m": 64, "k": 256, "a": {"dtype": "bfloat16", "transposed": True}}),
        (row("64,256;128,256;128", types="DT_BF16;DT_BF16;FLOAT"), {"bias": {"dtype": "float32"}}),
        (row("64,256;128,256;;", types="DT_BF16;DT_BF16;DT_UNDEFINED;DT_UNDEFINED"), {"bias": None}),
        (row("6,64,32;6,32,128", "6,64,128", Type="BatchMatMulV2"), {"op": "batch_matmul", "batch": 6, "k": 32}),
        (row("2,3,64,32;2,3,128,32", "2,3,64,128", Type="BatchMatMul"), {"batch": 6, "n": 128}),
        (row("6,64,32;32,128", "6,64,128", Type="BatchMatMulV2"), {"op": "matmul", "m": 384}),
        (
            row("5,250;8,16,16,16", "5,120", formats="FORMAT_ND;FORMAT_FRACTAL_NZ"),
            {"m": 5, "n": 128, "k": 256, "b": {"dtype": "bfloat16", "format": "NZ"}},
        ),
        (row(types="FLOAT;FLOAT", out_type="FLOAT", **{"HF32 Eligible": "YES"}), {"a": {"dtype": "hf32"}}),
        (row(types="FLOAT;FLOAT", out_type="FLOAT"), {"a": {"dtype": "float32"}}),
        (
            row("64,256;4,16,16,32;128;;128;64", None, "INT8;INT8;FLOAT;DT_UNDEFINED;INT32;FLOAT", "ND;FRACTAL_NZ",
                Type="QuantBatchMatmulV3"),
            {"k": 256, "epilogue": ["dequant", "per_token_scale"], "bias": {"dtype": "int32"}},
        ),
        (
            row("64,256;256,128;128", None, "INT8;INT8;UINT64", None, "FLOAT16", Type="QuantBatchMatmulV3"),
            {"quant": "per_column", "epilogue": None},
        ),
        (row("64,256;256,128;128", None, "INT8;INT8;DT_BF16", Type="QuantBatchMatmulV3"), {"epilogue": ["dequant"]}),
    ],
)  # fmt: skip
def test_shapes_and_types_give_a_scenario_that_runs(read, cells, expected):
    source = read([cells])
    assert {key: source.records[0].get(key) for key in expected} == expected
    assert run_one(source.scenarios()[0]).time_us > 0
    assert not any("hides" in note for note in source.notes)


def vector_row(kind, inputs, output=None, out_type=None):
    types = ";".join(["DT_BF16"] * len(inputs.split(";")))
    return row(inputs, output or inputs.partition(";")[0], types, None, out_type, Type=kind)


def attention_row(kind, inputs, output="1", more_types=""):
    return row(inputs, output, "DT_BF16;DT_BF16;DT_BF16" + more_types, Type=kind)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (vector_row("RmsNorm", "6,1,4,128;128"), {"op": "rms_norm", "rows": 24, "columns": 128}),
        (vector_row("InplaceAddRmsNorm", "6,64;6,64;64"), {"op": "add_rms_norm", "rows": 6, "columns": 64}),
        (vector_row("LayerNormV3", "6,4,32;4,32;4,32"), {"op": "layer_norm", "rows": 6, "columns": 128}),
        (vector_row("SoftmaxV2", "2,3,50"), {"op": "softmax", "rows": 6, "columns": 50}),
        (vector_row("SwiGlu", "6,64", "6,32"), {"op": "swiglu", "columns": 64}),
        (vector_row("Gelu", "70"), {"op": "gelu", "rows": 1, "columns": 70}),
        (vector_row("Mul", "6,64;6,1,64"), {"op": "mul", "rows": 6}),
        (vector_row("Cast", "6,64", out_type="FLOAT"), {"dtype": "bfloat16", "to_dtype": "float32"}),
        (vector_row("AscendQuantV2", "6,64;64;64", out_type="INT8"), {"op": "quant"}),
        (vector_row("DynamicQuant", "6,64", "6,64;6", "INT8;FLOAT"), {"op": "dynamic_quant"}),
        (vector_row("RotaryMul", "6,1,4,64;6,1,1,64;6,1,1,64"), {"rows": 6, "columns": 256, "head_dim": 64}),
        (vector_row("ApplyRotaryPosEmb", "1,6,4,64;1,6,2,64;1,6,1,64;1,6,1,64"), {"rows": 6, "columns": 384}),
        (
            attention_row("FlashAttentionScore", "96,2,512;96,2,256;96,2,256;;2048,2048", "2,4,96,8", ";UINT8;BOOL"),
            {"batch": 2, "q_len": 96, "kv_len": 96, "heads": 4, "kv_heads": 2, "head_dim": 128, "causal": True},
        ),
        (
            attention_row("FlashAttentionScore", "1,32,4,64;1,32,4,64;1,32,4,64", "1,4,32,8"),
            {"heads": 4, "q_len": 32, "causal": False},
        ),
        (
            attention_row("FusedInferAttentionScore", "2,8,1,128;2,2,700,128;2,2,700,128"),
            {"heads": 8, "kv_heads": 2, "q_len": 1, "kv_len": 700},
        ),
        (attention_row("PromptFlashAttention", "1,64,4,192;1,64,4,192;1,64,4,128"), {"heads": 4, "v_head_dim": 128}),
    ],
)  # fmt: skip
def test_row_operators_and_attention_become_scenarios(read, cells, expected):
    source = read([cells])
    assert {key: source.records[0].get(key) for key in expected} == expected
    assert run_one(source.scenarios()[0]).time_us > 0


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (vector_row("Add", "6,64;64"), "broadcasts"),
        (vector_row("Cast", "6,64", out_type="UINT64"), "cast on types or sizes that are not simulated"),
        (vector_row("SwiGlu", "6,64", "3,64"), "another axis"),
        (vector_row("Gelu", "6,64") | {"Accelerator Core": "AI_CPU"}, "AI CPU"),
        (attention_row("FlashAttentionScore", "96,4,64;96,4,64;96,4,64", "96,4,8"), "lengths"),
        (attention_row("IncreFlashAttention", "2,8,1,64;2,2,128,64;2,2,128,64;2,1", "1", ";INT32"), "lengths"),
        (attention_row("FusedInferAttentionScore", "2,1,512;2,70,512;2,70,512"), "heads or lengths"),
    ],
)
def test_what_no_scenario_states_is_skipped_with_its_reason(read, cells, reason):
    with pytest.raises(SimError, match=reason):
        read([cells])


def test_a_row_operator_has_the_vector_cores_times(read):
    times = {"aiv_time(us)": "9", "aiv_mte2_time(us)": "4", "aic_mte2_time(us)": "0", "aiv_vec_time(us)": "5"}
    (scenario,) = read([vector_row("Gelu", "6,64") | times]).scenarios()
    measured = scenario.measured
    assert (measured.core_time_us, measured.mte2_us, measured.vector_us, measured.cube_us) == (9, 4, 5, None)
    assert scenario.name == "Gelu 6x64 bfloat16"


def test_equal_k_and_n_says_what_was_assumed(read):
    source = read([row("64,128;128,128")])
    assert source.records[0]["b"]["transposed"]
    assert any("K = N" in note and "N x K" in note for note in source.notes)


def test_skipped_rows_are_counted_by_reason(read):
    rows = [
        LINEAR,
        row(Type="Slice"),
        row(Type="MemSet", Name="aclnnMatmul_MemSet"),
        row(Type="GroupedMatmul"),
        row(Type="MatmulAllReduce"),
        row("64,256;128,255"),
        row("-1,256;128,256"),
        row(**{"Duration(us)": "N/A"}),
    ]
    source = read(text_of(rows) + "cut,MatMulV3,12")
    assert calls_in(source) == (1,)
    for part in (
        "rows skipped: 8",
        "no built-in operator (2)",
        "rows per group",
        "more than a matmul",
        "do not multiply",
    ):
        assert part in source.notes[1]
    assert all(part in source.notes[1] for part in ("dynamic", "no duration", "do not line up"))


def test_a_file_without_shapes_names_the_level_needed(read):
    with pytest.raises(SimError, match=r"level 0.*Level1"):
        read([{"Name": "x_MatMulV2", "Type": "N/A", "Duration(us)": "3"}])
    with pytest.raises(SimError, match=r"no shapes.*Level1"):
        read([LINEAR | dict.fromkeys(("Input Shapes", "Input Data Types"), "N/A")])


def test_counters_show_a_wrong_chip(read):
    assert len(read([LINEAR]).notes) == 1
    notes = " ".join(read([LINEAR], chip="910B4").notes)
    assert "1850 MHz" in notes
    assert "24 cube cores" in notes


def test_other_generations_of_columns(read):
    titles = {"Type": "OP Type", "Duration(us)": "Task Duration(ns)", "aic_mac_time(us)": "mac_time(us)"}
    source = read([{titles.get(key, key): value for key, value in reversed(LINEAR.items())}])
    assert source.records[0]["measured"]["time_us"] == pytest.approx(1.2345)
    assert source.records[0]["measured"]["cube_us"] == 3.25


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (text_of([LINEAR]).replace("\n", "\r\n"), "utf-8-sig"),
        (text_of([LINEAR], "\t"), "utf-16"),
        (text_of([row(Name="线性层")]), "gbk"),
        ("sep=;\n" + text_of([LINEAR], ";").replace(".", ","), "utf-8"),
        (text_of([row(**{"Duration(us)": "1234,5"})], ";"), "utf-8"),
        ("My model,,\n,,\n" + text_of([LINEAR]) + ",,,\n\n", "utf-8"),
        (text_of([row(**{"Duration(us)": "1,234.50"})]), "utf-8"),
        (text_of([row(**{"Duration(us)": "1.2345E+03"})]), "utf-8"),
        (text_of([{key.upper(): value.replace('"', "") for key, value in LINEAR.items()}]), "utf-8"),
    ],
)
def test_a_trip_through_a_spreadsheet_changes_nothing(read, content, encoding):
    assert read(content, encoding=encoding).records == read([LINEAR]).records


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([row(**{"Duration(us)": "fast"})], r":2: Duration\(us\) is 'fast'"),
        ([row(**{"Duration(us)": "-3"})], "not a number"),
        ([row(**{"Duration(us)": "1.892.920"})], "1.892.920"),
        ([dict(list(row(**{"Duration(us)": "836,700"}).items())[:11])], "decimals or thousands"),
        ([row(Type="Slice")], r"no row is an operator.*no built-in operator \(1\)"),
        ("x,y,z\n1,2,3\n", "no header"),
        ("", "no header"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(SimError, match=message):
        read(content)


def test_a_profile_needs_a_chip(read):
    with pytest.raises(SimError, match="--chip"):
        read([LINEAR], chip=None)


def test_a_large_file_is_never_held_in_memory(tmp_path):
    header, other, matmul = text_of([row(Type="Slice", Name="x" * 400), LINEAR]).splitlines(keepends=True)
    path = tmp_path / "op_summary.csv"
    path.write_text(header + (other * 49 + matmul) * 500)
    tracemalloc.start()
    try:
        assert calls_in(read_source(path, "A2")) == (500,)
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
