"""Time every operator, kernel language, study and view, through the command and through Python.

    python benchmarks/wide.py [GROUP]... [--seed N] [--only TEXT]

Each work runs on a small and a large input, drawn at random, and each run is a fresh process. The table is Markdown.
Times are CPU seconds, with those of workers and compilers. Python's leave out `import ascend_sim`.
"""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import click

import ascend_sim
from ascend_sim.operators.rows.problem import RowOp

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
WEIGHTS = {"b": {"transposed": True}}
IN_PYTHON = """
import os, sys
import ascend_sim as sim
before = sum(os.times()[:4])
{}
print(sum(os.times()[:4]) - before, file=sys.stderr)
"""
_file_numbers = count()


class Work(NamedTuple):
    name: str
    size: str
    arguments: list
    python: str = ""
    """The same as a statement, if Python has a call for it."""


class Sizes:
    def __init__(self, seed, large):
        self.random, self.large = Random(seed), large

    def __call__(self, usual, unit=1, small=96):
        """Within an eighth of the usual size, or of the small one."""
        middle = usual if self.large else min(usual, small)
        return max(1, round(middle * self.random.uniform(7 / 8, 9 / 8) / unit)) * unit

    def shape(self, m=4096, n=4096, k=4096, unit=1):
        return {"m": self(m, unit), "n": self(n, unit), "k": self(k, unit)}

    def experts(self, number, rows):
        groups = [self.random.randint(1, 2 * rows) for _ in range(number if self.large else 4)]
        return {"op": "grouped_matmul", "groups": groups, "n": self(4096, 256), "k": self(7168, 256)}


def saved(content, suffix=".json"):
    path = Path(f"input{next(_file_numbers)}{suffix}")
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return str(path)


def size_of(scenario):
    if "steps" in scenario:
        return f"{len(scenario['steps'])} steps"
    keys = "batch", "groups", "heads", "q_len", "kv_len", "rows", "columns", "m", "n", "k"
    values = [(key, scenario[key]) for key in keys if key in scenario]
    return "x".join(
        str(len(value) if key == "groups" else max(value) if isinstance(value, list) else value)
        for key, value in values
    )


def timed(name, scenario, flag=None):
    file, option, keyword = saved(scenario), [f"--{flag}"] if flag else [], f", {flag}=True" if flag else ""
    return Work(name, size_of(scenario), ["run", file, *option], f"sim.run({file!r}{keyword}).bound")


def matmuls(size):
    for chip in ("A2", "A3", "350", "950", "310P", "310B"):
        yield timed(f"Ragged, on {chip}", {"chip": chip, **size.shape(), "n": size(4096, 32)})
    usual, half = size.shape(unit=256) | WEIGHTS, {"a": "bf16", "c": "bf16"} | WEIGHTS
    yield timed("A usual size", usual)
    yield timed("Ten times its N", usual | {"n": 10 * usual["n"]})
    yield timed("M = 1", size.shape(1, 128_000, 4096, 16) | {"m": 1} | WEIGHTS)
    yield timed("Huge K", size.shape(256, 256, 700_000))
    yield timed("A down projection", size.shape(4096, 8192, 32_768, 256) | half)
    yield timed("An output head", size.shape(4096, 152_064, 8192, 256) | half)
    yield timed("16³ tiles", size.shape(1024, 1024, 1024) | {"schedule": {"base_m": 16, "base_n": 16, "base_k": 16}})
    yield timed("MIX mode", size.shape() | {"schedule": {"template": "mdl", "mix_mode": True}})
    yield timed("Shuffled K", size.shape() | {"schedule": {"l1_tile": [128, 256, 256], "shuffle_k": True}})
    yield timed("MXFP4", {"chip": "350", **size.shape(unit=2), "a": "mxfp4"} | WEIGHTS)
    yield timed("int8 with GELU", size.shape(unit=32) | {"a": "int8", "epilogue": ["dequant", "gelu"]})
    yield timed("SwiGLU", size.shape(4096, 28_672, 4096, 256) | {"c": "float16", "epilogue": ["swiglu"]})
    yield timed("`--exact`", size.shape(), "exact")


def operators(size):
    batch, heads = {"op": "batch_matmul"}, {"op": "attention", "heads": 32, "kv_heads": 8, "head_dim": 128}
    yield timed("Batch", batch | {"batch": size(1000, small=8)} | size.shape(200, 200, 200))
    yield timed("Many small products", batch | {"batch": size(50_000), "m": 16, "n": 16, "k": 16})
    dequantised = {"a": "int8", "c": "bf16", "epilogue": ["dequant", "per_token_scale"]}
    yield timed("Grouped, int8", size.experts(256, 32) | dequantised)
    yield timed("Grouped, antiquant", size.experts(32, 150) | {"a": "bf16", "b": "int8"})
    yield timed("Attention, causal", heads | {"q_len": size(8192), "causal": True})
    lengths = [size.random.randint(1, size(8000)) for _ in range(size(64, small=4))]
    yield timed("Decode, unequal lengths", heads | {"batch": len(lengths), "q_len": 1, "kv_len": lengths})
    rows = {"rows": size(4096), "columns": size(4096, 256)}
    file = saved([rows | {"op": op} | ({"to_dtype": "float32"} if op == "cast" else {}) for op in get_args(RowOp)])
    yield Work("All row operators", size_of(rows), ["run", file], f"[each.bound for each in sim.run([{file!r}])]")
    width = size(4096, 256)
    layer = [{"op": "rms_norm", "rows": 64, "columns": width}, {"m": 64, "n": width, "k": width, "c": "float16"}]
    yield timed("Chain", {"op": "chain", "steps": layer * size(25, small=2)})


def numbers(size):
    yield timed("`--check`, matmul", size.shape(2048, 2048, 2048), "check")
    yield timed("`--check`, GEMV", size.shape(1, 32_000, 4096) | {"m": 1, "a": "bf16"}, "check")
    attention = {"op": "attention", "heads": 8, "head_dim": 128, "q_len": size(1024), "causal": True}
    yield timed("`--check`, attention", attention, "check")
    yield timed("`--check`, softmax", {"op": "softmax", "rows": size(2048), "columns": size(4096)}, "check")


def executed(name, size, source, *arguments):
    call = f"sim.sweep(sim.program({str(source)!r}, args={list(map(str, arguments))}), chip=['A2'])"
    return Work(name, size, ["exec", source, "--", *arguments], f"assert {call}.rows[0]['time_us']")


def resized(example, old, new):
    text = (EXAMPLES / example).read_text()
    assert old in text, f"{example} no longer holds {old!r}"
    return saved(text.replace(old, new), Path(example).suffix)


def kernels(size):
    cost("-m", "ascend_sim", "exec", EXAMPLES / "cpp/vector_add.asc")  # builds what all C++ programs share
    tiles, side, length = size(512, small=4), size(2048, 256), size(1024, 128)
    for language, example in (("pyasc", "vector_add.py"), ("C++", "cpp/vector_add.asc")):
        yield executed(f"{language}, vector add", f"8x{tiles} tiles", resized(example, "16 * TILE", f"{tiles} * TILE"))
    matmul = EXAMPLES / "double_buffered_matmul.py"
    yield executed("pyasc, matmul", f"{side}³", matmul, "--size", side)
    yield Work("The same, `--explain`", f"{side}³", ["exec", matmul, "--explain", "--", "--size", side])
    yield executed("pyasc, attention", f"6x{length}", resized("flash_attention.py", "length=512", f"length={length}"))
    yield executed("pyasc, Matmul API", f"{side}³", Path(__file__).resolve().with_name("matmul_api.py"), side)
    folder, file = f"emitted{side}", saved(dict.fromkeys("mnk", side))
    cost("-m", "ascend_sim", "tune", file, "--target", "matmul-api", "--budget", 1, "--emit", folder)
    yield executed("C++, Matmul API", f"{side}³", f"{folder}/matmul.asc")


def studies(size):
    layer = size.shape(512, 4096, 4096, 32) | WEIGHTS
    file, shape = saved(layer), size_of(layer)
    yield Work("`tune`", shape, ["tune", file], f"sim.tune({file!r})")
    yield Work("`--explain`", shape, ["run", file, "--explain"], f"sim.explain({file!r})")
    chips = ["--chip", "A2", "--chip", "350"]
    yield Work("`compare`", shape, ["compare", file, *chips], f"str(sim.compare({file!r}, chip={chips[1::2]}))")
    rows = f"1..{size(24, small=4)}"
    yield Work("`sweep`", f"m={rows}", ["sweep", file, "--grid", f"m={rows}"], f"sim.sweep({file!r}, m={rows!r})")
    model, tokens = "llama-3-70b" if size.large else "llama-3-8b", size(2048)
    config, options = str(EXAMPLES / f"models/{model}.json"), ["--input", tokens, "--output", 128, "--tp", 8]
    call = f"sim.model({config!r}, input={tokens}, output=128, tp=8)"
    yield Work("`model`", f"70B, {tokens} tokens", ["model", config, *options], call)
    yield Work("`claims`", "built in", ["claims", *([] if size.large else [EXAMPLES / "claims/double_buffering.yaml"])])
    measured = [size.shape(256, 1024, 1024) | {"measured": {"time_us": size(12, small=5)}} for _ in range(100)]
    yield Work("`validate`", "100 runs", ["validate", saved(measured if size.large else measured[:4])])
    file = saved(measured[:8])
    yield Work("`calibrate`, one round", "8 runs", ["calibrate", file, "--rounds", 1, "--output", f"{file}.yaml"])


def views(size):
    cube = dict.fromkeys("mnk", size(8192))
    file = saved(cube)
    for option, output, call in (
        ("--text-timeline", [], ""),
        ("--timeline", ["out.png"], f"sim.draw_timeline(sim.run({file!r}), 'out.png')"),
        ("--trace", ["out.json"], f"sim.write_trace(sim.run({file!r}), 'out.json')"),
        ("--profile", ["out"], ""),
        ("--report", ["out.html"], ""),
    ):
        yield Work(f"`{option}`", f"{cube['m']}³", ["run", file, option, *output], call)


GROUPS = {group.__name__: group for group in (matmuls, operators, numbers, kernels, studies, views)}


def cost(*arguments):
    """CPU seconds, peak megabytes of the largest process, and the last line on stderr."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )
    with process.stderr:
        said = process.stderr.read()
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise click.ClickException(f"{arguments} failed:\n{said}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, said.rstrip().rpartition("\n")[2]


def cells(work):
    """The time of the command and of the call, and the peak memory of either."""
    seconds, megabytes, _ = cost("-m", "ascend_sim", *work.arguments)
    if not work.python:
        return f"{seconds:.2f}", "", megabytes
    _, peak, inside = cost("-c", IN_PYTHON.format(work.python))
    return f"{seconds:.2f}", f"{float(inside):.2f}", max(megabytes, peak)


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--seed", default=1, show_default=True)
@click.option("--only", default="", help="Only the work whose name holds this text.")
def main(groups, seed, only):
    print("| Work | Small: command | Python | Large input | Command | Python | MB |\n|---|--:|--:|---|--:|--:|--:|")
    failed = False
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["ASCEND_SIM_CACHE"] = f"{folder}/cache"
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # idle threads spin, which would count as CPU time
        cost("-m", "compileall", *ascend_sim.__path__)  # as installing does
        for group in groups or GROUPS:
            for small, large in zip(*(GROUPS[group](Sizes(f"{seed} {group}", large)) for large in (False, True))):
                if only.lower() not in large.name.lower():
                    continue
                try:
                    (*quick, _), (*slow, megabytes) = cells(small), cells(large)
                    print("|", " | ".join([large.name, *quick, large.size, *slow, f"{megabytes:.0f}"]), "|", flush=True)
                except click.ClickException as error:
                    error.show()
                    failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
