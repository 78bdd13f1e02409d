"""Files as people really type them: the value they meant, or a message that names the slip."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ascend_sim as sim
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.files import parse_yaml, read_records
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import OperandFile, ScenarioFile, parse_scenario
from ascend_sim.operators.scenario import Measured
from strategies import seeded


def read(folder, text, name="x.yaml"):
    (folder / name).write_text(text + "\nn: 32\nk: 32\n" * name.endswith("yaml"))
    return parse_scenario(read_records(folder / name)[0], folder)


@pytest.mark.parametrize("text", ["m: 1000", "m: 1e3", "m: 1_000", "m: 0x3e8", "m:\xa01000", "\uff4d: 1000.0"])
def test_a_thousand_in_any_plain_spelling(tmp_path, text):
    assert read(tmp_path, text).m == 1000


@pytest.mark.parametrize("name", ["no", "off", "007", "1.10", "2024-01-02", "12:30"])
def test_a_name_stays_as_typed(tmp_path, name):
    assert read(tmp_path, f"m: 1\nname: {name}").name == name


def test_keys_stay_as_typed_and_values_do_not():
    assert parse_yaml("{on: on, off: no, 1.10: 1.10}", "text") == [{"on": True, "off": False, "1.10": 1.1}]


def test_a_full_width_indent_keeps_a_key_in_its_mapping(tmp_path):
    scenario = read(tmp_path, "m: 1\nschedule:\n\u3000template: \uff4d\uff44\uff4c\n\u3000base_m: 16")
    assert scenario.schedule == Schedule(template="mdl", base_m=16)


def test_a_chip_file_is_found_by_a_windows_path_and_inherits_what_is_left_blank(tmp_path):
    (tmp_path / "chips").mkdir()
    (tmp_path / "chips/mine.yaml").write_text("extends: A2\nsoc:\npaths:\n  gm_to_l1: {latency_cycles: }\n  l1_to_bt:")
    assert read(tmp_path, "m: 1\nchip: .\\chips\\mine.yaml").chip == load_chip("A2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((f"m: {value}", "plain digits") for value in ("0100", "0128", "1:30", "1,024", "4k", "\uff11\uff12")),
        ("op: grouped_matmul\ngroups: [1,024]", "plain digits"),
        ("m: 1\nschedule: {base_m:16}", "unknown key 'base_m:16'"),
        ("m: 1\nchip: {extends: A2, clock_mhz=1650}", "unknown key 'clock_mhz=1650'"),
        ("m:128", "space after the colon"),
        ("m\uff1a128", "full-width"),
        ("My shapes\nm: 1", "start a title with #"),
        ("```yaml\nm: 1", "remove the ``` lines"),
        ('m: 1\nchip: "C:\\Users\\me\\chip.yaml"', "path with /"),
        ('m: 1\nchip: "a\\0.yaml"', "check the path"),
        ("m: 1\nchip: ~no-such-user/a.yaml", "check the path"),
        ("m: 1\nmeasured: {time_us: .inf}", "time_us: inf"),
        ("m: 1\nmeasured: {cube_us: .nan}", "cube_us: nan"),
        ("m: 1\nchip: {extends: A2, clock_mhz: 1.8}", "give MHz"),
        ("m: 1\nchip: {extends: A2, l0c_bytes: 128}", "give bytes"),
        ("m: 1\nchip: {extends: A2, dram_efficiency: 85}", "give a share"),
        ("m: 1\nchip: {extends: A2, matmul_types: [{a: [int8], b: [itn8], bias: [], c: []}]}", "did you mean int8"),
        ("m: 1\nchip: {extends: 310P, coupled: false}", "l0c_to_gm is missing"),
        pytest.param(f"name: &a {'x' * 100_000}\nchip: [{'*a, ' * 1000}]", "aliases expanded", id="long aliases"),
    ],
)
def test_a_slip_in_yaml_is_named(tmp_path, text, message):
    with pytest.raises(SimError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.json", '{"m": 1,\n}', "comma after the last"),
        ("x.json", '// shapes\n{"m": 1}', "// comment"),
        ("x.json", "{'m': 1}", "use double quotes"),
        ("x.json", "\n", "empty"),
        ("x.jsonl", '[\n{"m": 1}\n]', "one whole record a line"),
    ],
)
def test_a_slip_in_json_is_named(tmp_path, name, text, message):
    with pytest.raises(SimError, match=message):
        read(tmp_path, text, name)


VALUES = st.recursive(
    st.sampled_from(
        [
            None,
            True,
            0,
            -1,
            1,
            3,
            48,
            2**31,
            2**40,
            10**30,
            0.5,
            float("nan"),
            "",
            "\ud800",
            {1},
            "a",
            "int8",
            "NZ",
            "mdl",
        ]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["dtype", "pipe", 1]), inner),
    max_leaves=3,
)
PLACES = [("", key) for key in ScenarioFile.__struct_fields__] + [
    (part, key)
    for part, kind in (("schedule", Schedule), ("a", OperandFile), ("chip", Chip), ("measured", Measured))
    for key in kind.__struct_fields__
]


@seeded(150)
@given(st.dictionaries(st.sampled_from(PLACES), VALUES, min_size=1, max_size=2))
def test_any_value_anywhere_gives_a_plan_or_a_refusal(changes):
    scenario = {"m": 100, "n": 64, "k": 200, "chip": {"extends": "A2"}}
    for (part, key), value in sorted(changes.items(), reverse=True):
        (scenario.setdefault(part, {}) if part else scenario)[key] = value
    with contextlib.suppress(SimError):
        assert make_plan(parse_scenario(scenario)).tiling.base_k > 0


@pytest.mark.parametrize(
    "items",
    ["8,192, 16,384", "1,024", "16, 4,096", "8,192", "8,192,16,384", "1,200, 2,500, 90", "32,768", "8,192,\n  16,384"],
)
def test_a_list_with_thousands_separators_is_refused(items):
    with pytest.raises(SimError, match="one number or several"):
        parse_yaml(f"m: [{items}]", "file")


@pytest.mark.parametrize(
    "items",
    [
        "128,256,64",
        "64,128",
        "64,512",
        "128,256, 64",
        "8, 192",
        "1,100",
        "96,192",
        "192,384",
        "1,10,100",
        "1.5,0",
        "64,768",
        "100,200,300,\n  400,500",
    ],
)
def test_a_list_with_no_spaces_is_read(items):
    assert parse_yaml(f"[{items}]", "file") == [[float(each) for each in items.split(",")]]


@pytest.mark.parametrize(
    "text",
    ["l1_tile: [8,192]", "{groups: [8,192], n: [8,192]}", "{groups: [1, 2, 3], n: [8,192]}", "{n: [1, 2], k: [8,192]}"],
)
def test_a_length_that_settles_nothing_leaves_a_list_refused(text):
    with pytest.raises(SimError, match="one number or several"):
        parse_yaml(text, "file")


@pytest.mark.parametrize("text", ["m：8", "{m: 8，n: 8, k: 8}", "{m: 8,192, n: 8, k: 8}"])
def test_a_refusal_names_full_width_text_and_separators(text, tmp_path):
    (path := tmp_path / "case.yaml").write_text(text)
    with pytest.raises(SimError, match=r"full-width|thousands"):
        sim.run(path)
