"""Building, its cache, and what is said when it fails."""

import os
import shutil
from pathlib import Path
from random import Random

import numpy as np
import pytest
from click.testing import CliRunner

import ascend_sim as sim
from ascend_sim import asc
from ascend_sim.cli import command
from ascend_sim.cpp import build, compiler
from ascend_sim.cpp.compiler import Compiler
from ascend_sim.cpp.sources import Sources
from ascend_sim.hardware.catalog import load_chip

# With no header of the API, these compile in a moment.
STORE = '#include "number.h"\n__global__ __vector__ void store(__gm__ int* out) { *out = NUMBER + EXTRA; }\n'


def stored(source, chip="A2", **options):
    out = np.zeros(8, np.int32)
    with asc.simulate(chip, hazards=False):
        sim.load_kernels(source, **options).store[1](out)
    return out[0]


def test_a_build_is_made_again_exactly_when_its_inputs_change(tmp_path, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "second 文件夹"
    first.mkdir(), second.mkdir()
    (source := tmp_path / "store.cpp").write_text(STORE)
    (second / "number.h").write_text("#define NUMBER 10\n")
    options = {"include": [first, second], "defines": {"EXTRA": 1}}
    assert stored(source, **options) == 11
    with monkeypatch.context() as patch:
        patch.setattr(Compiler, "_run", None)
        assert stored(source, **options) == 11
        patch.setattr(build, "_recipe", lambda: "another release")
        with pytest.raises(TypeError, match="not callable"):  # it reaches for the compiler
            stored(source, **options)
    (second / "number.h").write_text("#define NUMBER 20\n")
    assert stored(source, **options) == 21
    (first / "number.h").write_text("#define NUMBER __NPU_ARCH__\n")
    assert stored(source, **options) == 2202
    assert stored(source, "950", **options) == 3511
    assert stored(source, include=first, defines={"EXTRA": None}) == 2202


def test_after_any_edits_a_kept_build_is_the_one_that_a_fresh_cache_gives(tmp_path, monkeypatch):
    """A library's folder is named after its preprocessed text, so nothing has to be compiled."""
    chip, random = load_chip("A2"), Random(0)
    build._runtime(compiler.find_compiler())
    monkeypatch.setattr(build._Builder, "_compiled", lambda *_: "object")
    monkeypatch.setattr(build._Builder, "_link", lambda *_: None)
    monkeypatch.setattr(build, "_recipe", lambda: f"never linked, {tmp_path}")
    folders = [tmp_path / name for name in ("source", "first", "second")]
    names = ["a.h", "sub/b.h", "sub/deep/c.h", "../beside/d.h"]
    for folder in folders:
        folder.mkdir()
    (source := folders[0] / "main.cpp").write_text(
        "".join(f'#if __has_include("{name}")\n#include "{name}"\n#endif\n' for name in names)
    )
    sources, seen = Sources.checked(source, folders[1:]), set()
    for step in range(24):
        header = Path(os.path.normpath(random.choice(folders) / random.choice(names)))
        header.parent.mkdir(parents=True, exist_ok=True)
        if not header.exists():
            header.write_text(f"int from{step:02};\n")
        elif random.random() < 0.5:
            header.unlink()
        else:  # the same size and the same time
            before = header.stat()
            header.write_text(f"int from{step:02};\n")
            os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
        kept = build.build(sources, chip).libraries
        with monkeypatch.context() as patch:
            patch.setattr(build, "_still_valid", lambda manifest: None)
            assert kept == build.build(sources, chip).libraries, f"stale after step {step}, on {header}"
        seen |= set(kept.values())
    assert len(seen) > 10


@pytest.mark.parametrize(
    ("header", "number"),
    [
        (
            "#ifdef SOC_VERSION\n#define NUMBER sizeof(SOC_VERSION)\n#else\n#define NUMBER 0\n#endif",
            len("Ascend910B3") + 1,
        ),
        ("const int SOC_VERSION = 4;\n#define NUMBER SOC_VERSION", 4),
    ],
)
def test_a_header_sees_the_chips_name_unless_it_has_a_variable_of_that_name(tmp_path, header, number):
    (tmp_path / "number.h").write_text(header)
    (source := tmp_path / "store.cpp").write_text(STORE)
    assert stored(source, "910B3", defines={"EXTRA": 0}) == number


def test_a_source_as_windows_saves_it_builds(tmp_path):
    text = "// 注释\n#define NUMBER 5\n".encode("gbk") + STORE.partition("\n")[2].encode()
    (source := tmp_path / "Store.CPP").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert stored(source, defines={"EXTRA": 2}) == 7


@pytest.mark.parametrize(
    ("code", "line", "words"),
    [
        ("int main() {\n  return 1 +;\n}", 2, "expected expression"),
        ("\n#include <absent.h>", 2, "Give its folder with -I"),
        ("namespace AscendC {}\n\nvoid f() { AscendC::Absent(); }", 3, "'Absent'.*\n.*\nThe simulator lacks"),
        ("void Elsewhere();\nint main() {\n  Elsewhere();\n}", 3, r"Elsewhere\(\) is never defined"),
        ("\n#include <torch/absent.h>", 2, "Bindings to Python"),
        ("void f(char* tiling) {\n  GET_TILING_DATA(0, tiling);\n}", 2, "sim.load_operator"),
        ("#include <vector>\nstruct S { S(int); };\nstd::vector<S> all(2);", 3, "no matching"),
    ],
)
def test_a_compile_error_is_shown_at_the_users_line(tmp_path, code, line, words):
    (source := tmp_path / "broken.asc").write_text(code)
    with pytest.raises(sim.SimError, match=f"does not compile\n.*broken.asc:{line}: (?s:.*){words}"):
        sim.load_kernels(source)


def test_a_later_using_directive_does_not_change_a_name_in_a_template(tmp_path):
    (source := tmp_path / "names.cpp").write_text("""
        #include "kernel_operator.h"
        enum class Size { Large = 8 };
        template <typename T> void copy(T* p) {
          T table[2];
          copy_data_align64((uint8_t*)table, (uint8_t*)p, int(Size::Large));
          p[2] = table[0] + table[1];
        }
        namespace other { enum class Size { Small }; }
        using namespace other;
        __global__ __vector__ void k(int* p) { copy(p); }
    """)
    sim.load_kernels(source).k[1](values := np.array([3, 4, 0], np.int32))
    assert values[2] == 7


@pytest.mark.parametrize("named", ["", "g++"])
def test_either_compiler_announces_every_store(tmp_path, monkeypatch, named):
    if named and not shutil.which(named):
        pytest.skip(f"{named} is not installed")
    monkeypatch.setenv("CXX", named)
    kernel = "__global__ __vector__ void k(int* p) { p[0] += p[1], memcpy(p + 2, p, 8), memset(p + 1, 0, 4); }"
    (source := tmp_path / "stores.cpp").write_text(f"#include <string.h>\n{kernel}")
    values = np.array([1, 2, 0, 0], np.int32)
    sim.load_kernels(source).k[1](values)
    assert values.tolist() == [3, 0, 3, 2]


def test_a_program_needs_a_main(tmp_path):
    (source := tmp_path / "empty.cpp").write_text("")
    with pytest.raises(sim.SimError, match=r"no source has a main.*load_kernels"):
        CliRunner().invoke(command, ["exec", str(source)], catch_exceptions=False)


def test_sources_options_and_arguments_reach_the_program(tmp_path):
    (tmp_path / "number.h").write_text("int number();")
    (tmp_path / "a.cpp").write_text("int number() { return FIRST + SECOND; }")
    main = "#include <number.h>\nint main(int n, char** words) { return number() != 5 || n != 3 || *words[1] != 'c'; }"
    (tmp_path / "b.cpp").write_text(main)
    a, header, b = (str(tmp_path / name) for name in ("a.cpp", "number.h", "b.cpp"))
    words = ["exec", a, "-DFIRST=4", header, b, "-D", "SECOND", f"-I{tmp_path}"]
    assert CliRunner().invoke(command, [*words, "--", "c.cpp", "-x"], catch_exceptions=False).exit_code == 0
    assert CliRunner().invoke(command, words, catch_exceptions=False).exit_code == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sources": []}, "none is given"),
        ({"sources": "absent.cpp"}, "absent.cpp: there is no such file"),
        ({"sources": __file__, "include": "absent"}, "-I .*absent: there is no such folder"),
        ({"sources": __file__, "defines": {"A B": 1}}, "is not a macro's name"),
    ],
)
def test_bad_sources_are_refused(options, words):
    with pytest.raises(sim.SimError, match=words):
        sim.load_kernels(**options)


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(compiler, "find_spec", lambda name: None)
    with pytest.raises(sim.SimError, match=r"pip install 'ascend-sim\[cpp\]'"):
        sim.load_kernels(__file__)


def test_a_compiler_that_does_not_run_is_named(monkeypatch):
    monkeypatch.setenv("CXX", "absent++")
    with pytest.raises(sim.SimError, match=r"CXX=absent\+\+ does not run"):
        sim.load_kernels(__file__)


def test_a_processor_with_other_instructions_gets_builds_of_its_own(tmp_path, monkeypatch):
    def runtime_for(cpu_info):
        (tmp_path / "cpuinfo").write_text(cpu_info)
        return build._runtime(compiler.find_compiler())

    monkeypatch.setenv("ASCEND_SIM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(compiler, "_CPU_INFO", tmp_path / "cpuinfo")
    monkeypatch.setattr(Compiler, "link", lambda *_: None)
    first = runtime_for("cpu MHz\t: 2400\nflags\t\t: sse2 avx2\n")
    assert runtime_for("cpu MHz\t: 3100\nflags\t\t: sse2 avx2\n") == first
    assert runtime_for("cpu MHz\t: 2400\nflags\t\t: sse2 avx2 avx512f\n") != first
    assert runtime_for("Features\t: fp asimd\n") != runtime_for("Features\t: fp asimd sve\n")
