"""`sim.load_operator`, on the three operators of programs/operators and on the example."""

import shutil
import struct
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.cpp.custom.folder import OperatorFolder

FOLDER = Path(__file__).parent / "programs/operators"
SYSTEM_WORKSPACE = 16 << 20
NIBBLES = np.random.default_rng(0).integers(-8, 8, 64).astype(ml_dtypes.int4)


@cache
def operator(name):
    return sim.load_operator(FOLDER, name=name)


def test_a_list_of_inputs_an_inputs_value_and_nested_tiling_structs_reach_the_kernel():
    rng = np.random.default_rng(1)
    terms = [rng.integers(-9, 9, shape).astype(np.float32) for shape in ((2, 24), (5, 16), (32,))]
    total = np.full(8, 99, np.float32)  # InitValue clears it
    result = operator("WeightedSum")(terms, np.array([8]), total, weights=[1, 0.5, 4], sign="minus")
    assert result.name == "weighted_sum" and not result.failed
    np.testing.assert_array_equal(total, -(terms[0][-1, 8:16] + 0.5 * terms[1][-1, 8:16] + 4 * terms[2][8:16]))


def test_a_nested_struct_starts_and_ends_on_8_bytes():
    tiling = operator("WeightedSum").tiling([np.zeros(8, "f")], np.array([-3]), np.zeros(8, "f"), weights=[2])
    assert struct.unpack("<?7xH2x4f4xq", tiling.data) == (False, 1, 2, 0, 0, 0, -3)


def test_template_arguments_choose_the_kernel_which_works_in_place():
    x = np.arange(64 * 100, dtype=np.int32)
    [same] = operator("AddStep").outputs(x, step=100)
    assert same is x and not operator("AddStep")(x, x, step=100, twice=True).failed
    np.testing.assert_array_equal(x, np.arange(x.size) + 200)
    # DT_INT32 is 3, and takes 8 bits; 100 is the fourth of 3, 4, 5 and 100, in 4 bits; then the bool.
    assert operator("AddStep").tiling(x, x, step=100, twice=True)[:2] == (48, 3 | 3 << 8 | 1 << 12)


def test_the_chip_chooses_the_platform_and_the_declarations():
    x = np.zeros(64 * 100, np.float32)
    with asc.simulate("910B3"):
        assert operator("AddStep").tiling(x, x, step=4).blocks == 40
    with (
        asc.simulate("A3"),
        pytest.raises(sim.SimError, match=r"not declared for \(x: int32, x: int32\); use \(float32"),
    ):
        operator("AddStep")(x.view(np.int32), x.view(np.int32), step=4)


def test_the_kernels_workspace_follows_the_systems_and_its_key_gives_its_type():
    y = np.zeros_like(NIBBLES)
    assert not operator("Probe")(NIBBLES, y, settings=[1, 7, SYSTEM_WORKSPACE + 32]).findings
    np.testing.assert_array_equal(y, NIBBLES)


def test_only_the_workspace_counts_as_never_written():
    program = operator("Probe")(NIBBLES, NIBBLES.copy(), settings=[1, 7, SYSTEM_WORKSPACE + 32]).program
    assert [each.name for each in program.allocations if each.address in program.blank] == ["the workspace"]


@pytest.mark.parametrize("workspace", [0, 32, SYSTEM_WORKSPACE + 31])
def test_too_small_a_workspace_is_a_finding_at_the_kernels_line(workspace):
    with asc.simulate():
        result = operator("Probe")(NIBBLES, NIBBLES.copy(), settings=[1, 7, workspace])
    finding = result.findings[0]
    assert (finding.code, Path(finding.file).name, finding.line) == ("out_of_bounds", "probe.cpp", 12)
    assert [each.line for each in finding.callers] == [21]


def test_an_nz_array_stands_for_a_matrix():
    fractals = np.zeros((3, 2, 16, 64), ml_dtypes.int4)

    def origin_shape(probe):
        return np.frombuffer(probe.tiling(fractals, NIBBLES, settings=[1, 7, 0]).data, np.int64).tolist()

    assert origin_shape(operator("Probe")) == [3, 2, 16, 64]
    assert origin_shape(sim.load_operator(FOLDER, name="probe", formats={"x": "FRACTAL_NZ"})) == [32, 192]


def test_a_crash_in_the_tiling_function_names_its_line_and_the_operator_lives_on():
    with pytest.raises(sim.SimError, match=r"operators.cpp:\d+.*null"):
        operator("Probe")(None, NIBBLES, settings=[1, 7, 0])
    assert operator("Probe").tiling(NIBBLES, NIBBLES, settings=[5, 7, 0]).blocks == 5


F, ONE = np.zeros(64, np.float32), np.ones(1, np.int64)


@pytest.mark.parametrize(
    ("name", "arrays", "attributes", "message"),
    [
        ("AddStep", [F], {"step": 4}, r"got 1 arrays; give the inputs \(x\), then the outputs \(x\)"),
        ("AddStep", [F, F], {}, "the attribute step is required"),
        ("AddStep", [F, F], {"step": 0.5}, "step=0.5 is not an integer"),
        ("AddStep", [F, F], {"step": 4, "twise": True}, "no attribute twise.*twice"),
        ("AddStep", [F, 3], {"step": 4}, "x is 3; give an array"),
        ("AddStep", [ONE, ONE], {"step": 4}, r"not declared for \(x: int64, x: int64\)"),
        ("AddStep", [F, F], {"step": 6}, r"STEP = 6 is not declared; use one of \[3, 4, 5, 100\]"),
        ("AddStep", [F, F], {"step": 3}, "STEP = 3.* is in no ASCENDC_TPL_ARGS_SEL"),
        ("WeightedSum", [F, ONE, F], {"weights": [1]}, "terms is dynamic; give a list"),
        (
            "WeightedSum",
            [[F], ONE, F],
            {"weights": [1, 2]},
            r"refuses terms: float32 \[64\].*\n  2 weights for 1 terms",
        ),
        ("Probe", [NIBBLES, NIBBLES], {"settings": [0, 7, 0]}, "its tiling has 0 blocks; call SetBlockDim"),
        ("Probe", [NIBBLES, NIBBLES], {"settings": [1, 8, 0]}, r"probe.cpp has no TILING_KEY_IS\(8\).* one of 7"),
        ("Probe", [NIBBLES, NIBBLES], {"settings": [1, 7, -1]}, "B of workspace; the limit here is"),
    ],
)
def test_a_bad_call_is_refused(name, arrays, attributes, message):
    with pytest.raises(sim.SimError, match=message):
        operator(name)(*arrays, **attributes)


def test_a_bad_folder_is_refused(tmp_path):
    with pytest.raises(sim.SimError, match="no source in op_host/"):
        sim.load_operator(tmp_path)
    with pytest.raises(sim.SimError, match=r"several operators; give name=.*AddStep"):
        sim.load_operator(FOLDER)
    with pytest.raises(sim.SimError, match="'NZ' is no format"):
        sim.load_operator(FOLDER, formats={"x": "NZ"})


def test_a_repositorys_folder_gives_its_sources_headers_and_options(tmp_path):
    names = "op_host/a.cpp op_host/arch35/b.cpp op_host/arch22/c.cpp op_host/op_api/aclnn_a.cpp op_kernel/a.cpp"
    names += " ../b/op_host/base.cpp ../b/op_host/shared.cpp ../b/op_host/b.cpp ../b/op_kernel/b.h"
    for path in (*(tmp_path / "norm/a" / each for each in names.split()), tmp_path / "common/inc/a.h"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    folder = OperatorFolder(tmp_path / "norm/a")
    assert [each.stem for each in folder.host_sources(2201)] == ["a", "c"]
    assert [each.stem for each in folder.host_sources(3510)] == ["a", "c", "b"]
    assert tmp_path / "common/inc" in folder.include() and not folder.turns_off_auto_sync()
    (tmp_path / "norm/a/op_host/CMakeLists.txt").write_text("add_ops_compile_options(OPTIONS --cce-auto-sync=off)")
    assert folder.turns_off_auto_sync()

    (tmp_path / "norm/a/CMakeLists.txt").write_text("add_modules_sources(OPTYPE a DEPENDENCIES b)")
    (tmp_path / "norm/a/op_host/a.cpp").write_text('#include "norm/b/op_host/base.h"')
    (tmp_path / "norm/b/op_host/shared.cpp").write_text("IMPL_OP_OPTILING(A).Tiling(Shared);")
    folder = OperatorFolder(tmp_path / "norm/a")
    assert [each.stem for each in folder.host_sources(2201)] == ["a", "c", "shared", "base"]
    assert any((each / "../b/b.h").is_file() for each in folder.include())

    (tmp_path / "norm/a/CMakeLists.txt").write_text('set(a_depends norm/b CACHE INTERNAL "Dependencies for a")')
    (shared := tmp_path / "common/include/kernel").mkdir(parents=True)
    searched = OperatorFolder(tmp_path / "norm/a").include()
    assert shared in searched and any((each / "../b/b.h").is_file() for each in searched)


def test_a_source_of_the_repository_is_linked_only_if_it_defines_what_the_operator_calls(tmp_path):
    files = {
        "norm/a/op_kernel/a.cpp": "",
        "norm/a/CMakeLists.txt": "add_modules_sources(OPTYPE a DEPENDENCIES b)",
        "norm/a/op_host/a.cpp": "int Tile() {\n  return For950() + Describe() + Base().Rows() + Own()"
        " + it->Unused() + InHeader();\n}\nstatic int Own() {\n}",
        "norm/a/op_host/arch35/new.cpp": "int For950()\n{\n}",
        "norm/a/op_host/arch35/registers.cpp": "int Base::More() {\n}\nIMPL_OP_OPTILING(A).Tiling(Other);",
        "norm/a/op_host/arch35/replaces.cpp": "int Base::Most() {\n}\nint Tile() {\n}",
        "norm/a/op_host/a.h": "inline int InHeader() {\n}",
        "norm/a/op_host/arch35/unused.cpp": "int Unused() {\n}",
        "norm/b/op_host/as_in_header.cpp": "int InHeader() {\n}",
        "norm/b/op_host/b_arch35.cpp": "int Base::Rows() const {\n}",
        "norm/b/op_host/same_names.cpp": "static int Describe() {\n}\nint Own() {\n}",
        "norm/common/op_host/debug.cpp": "int Describe(int a,\n  int b) {\n  return Hash();\n}",
        "common/src/op_host/hash.cpp": "int Hash() {\n}",
        "common/inc/hash.h": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    chosen = OperatorFolder(tmp_path / "norm/a").host_sources(2201)
    assert sorted(each.stem for each in chosen) == ["a", "b_arch35", "debug", "hash", "new"]


def test_a_fault_in_the_kernel_of_a_dependency_is_reported_at_its_own_file(tmp_path):
    own, other = tmp_path / "norm/a", tmp_path / "norm/b/op_kernel"
    shutil.copytree(FOLDER, own)
    for folder in (other, tmp_path / "common/inc"):
        folder.mkdir(parents=True)
    (own / "CMakeLists.txt").write_text("add_modules_sources(OPTYPE a DEPENDENCIES b)")
    (own / "op_kernel/probe.cpp").rename(other / "probe.h")
    (own / "op_kernel/probe.cpp").write_text('#include "../b/probe.h"')
    with asc.simulate():
        finding = sim.load_operator(own, name="Probe")(NIBBLES, NIBBLES.copy(), settings=[1, 7, 32]).findings[0]
    assert (finding.file, finding.line) == (str(other.resolve() / "probe.h"), 12)


def test_the_hidden_copies_in_a_folder_are_no_sources(tmp_path):
    for part in ("op_host", "op_kernel"):
        (tmp_path / part / ".ipynb_checkpoints").mkdir(parents=True)
        for name in ("add.CPP", "._add.cpp", ".ipynb_checkpoints/add-checkpoint.cpp"):
            (tmp_path / part / name).write_text("")
    folder = OperatorFolder(tmp_path)
    assert [each.name for each in (*folder.kernel_sources, *folder.host_sources(2201))] == ["add.CPP"] * 2
