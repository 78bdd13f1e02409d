"""Awkward scenarios for property tests."""

from hypothesis import HealthCheck, assume, settings
from hypothesis import strategies as st

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import parse_scenario

FAMILIES = ["A2", "A3", "350", "950", "310P", "310B"]


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )


def sizes(largest):
    return st.one_of(st.sampled_from([1, 2, 15, 16, 17, 31, 32, 33, 64, 65, 128]), st.integers(1, largest))


def up(value, unit):
    return -(-value // unit) * unit


@st.composite
def schedules(draw, chip):
    def some(**options):
        return draw(st.fixed_dictionaries({}, optional={key: st.sampled_from(each) for key, each in options.items()}))

    base = [draw(st.sampled_from([16, 32, 48, 64])) for _ in "mn"] + [draw(st.sampled_from([32, 64]))]
    if draw(st.booleans()):
        l1 = [base[0] * draw(st.sampled_from([1, 1, 2])), base[1], draw(st.sampled_from([64, 96, 128]))]
        schedule = {"l1_tile": l1, "l0_tile": base}
        schedule |= some(l1a_stages=[1, 2, 3], l1b_stages=[1, 2], l0a_stages=[1, 2], l0b_stages=[1, 2, 3])
    else:
        schedule = dict(zip(("base_m", "base_n", "base_k"), base))
        schedule["template"] = draw(st.sampled_from(["norm", "mdl", "block", "special_mdl"]))
        schedule |= some(single_core_m=[32, 64, 100, 192], single_core_n=[32, 96, 160], iterate_order=[0, 1])
        if schedule["template"] == "norm":
            schedule |= some(depth_a1=[1, 2, 3, 7, 40], depth_b1=[1, 2, 5, 40], step_m=[1, 2], step_n=[1, 3])
        else:
            schedule |= draw(
                st.sampled_from([{"step_ka": 1, "step_kb": 1}, {"step_ka": 2, "step_kb": 1}, {"step_n": 2}, {}])
            )
        schedule |= some(db_l0a=[1, 2], db_l0c=[1, 2])
    schedule |= some(
        used_core_num=[1, min(3, chip.cube_cores)],
        order=["m_first", "n_first", "swizzle", "aswt", "diagonal"],
        order_direction=[0, 1],
        l2_split=[2],
        tail_split=["auto", [1, 2]],
        unit_flag=[False, "unit_flag" in chip.features],
        preload=[schedule.get("template") != "special_mdl"],
        shuffle_k=[True],
        static_tiling=[True],
        l1_layout=["by_stage"],
    )
    extras = [{}, {}, {}, {"resident": "a"}, {"resident": "b"}, {"split_k": 2}, {"split_k": 3, "reduce": "workspace"}]
    extras += [{"single_core_k": 128, "split_k": 1}, {"repack": "both"}, {"handoff": "gm"}]
    extras += [] if chip.coupled else [{"mix_mode": True}, {"handoff": "ub"}]
    return schedule | draw(st.sampled_from(extras))


@st.composite
def scenarios(draw, families=FAMILIES, ops=("matmul",), epilogues=((),)):
    """Legal scenarios of any type, layout and schedule."""
    family = draw(st.sampled_from(families))
    chip = load_chip(family)
    row = draw(st.sampled_from([row for row in chip.matmul_types if row.a == row.b]))
    a, b, c = (dtype_named(draw(st.sampled_from(names))) for names in (row.a, row.b, row.c))
    b = a if a.bits == 32 else b
    m, n, k = draw(sizes(200)), draw(sizes(200)), draw(sizes(900))
    operands = {name: {"dtype": dtype.name} for name, dtype in zip("abc", (a, b, c))}
    for name in "ab":
        operands[name]["transposed"] = draw(st.booleans())
    layout = draw(st.sampled_from(["ND", "ND", "pitch", "NZ"]))
    unit = max(16, a.c0) if layout == "NZ" else 2 if a.bits == 4 else 1
    m, n, k = up(m, unit), up(n, max(unit, 1 if "unaligned_nd_output" in chip.features else 32)), up(k, unit)
    for name in draw(st.sets(st.sampled_from("abc"), min_size=1)) if layout != "ND" else ():
        operands[name] |= {"pitch": 1024} if layout == "pitch" else {"format": "NZ"}
    scenario = {"chip": family, "op": draw(st.sampled_from(ops)), "m": m, "n": n, "k": k, **operands}
    if scenario["op"] == "batch_matmul":
        scenario["batch"] = draw(st.integers(1, 3))
    elif scenario["op"] == "grouped_matmul":
        scenario["groups"] = [scenario.pop("m"), 0, up(draw(sizes(40)), unit)]
    if draw(st.booleans()):
        scenario["bias"] = draw(st.sampled_from(row.bias))
    if epilogue := list(draw(st.sampled_from(epilogues))):
        scenario["epilogue"] = ["dequant"] * (a.integer and "dequant" not in epilogue) + epilogue
        scenario["c"] = "int8" if "requant" in epilogue else "float16"
    scenario["schedule"] = draw(st.one_of(schedules(chip), schedules(chip), st.just("library")))
    try:
        make_plan(parse_scenario(scenario))
    except SimError:
        assume(False)
    return scenario
