import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import parse_yaml, read_records, whole_file
from strategies import seeded

TEXT = "name: größe\nm: 16\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, ending):
    (path := tmp_path / "x.YAML").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    assert read_records(path) == [{"name": "größe", "m": 16}]


def test_lists_documents_and_lines_all_give_records(tmp_path):
    texts = {"a.yaml": "- m: 1\n---\nm: 2\n", "b.json": '[{"m": 1}, {"m": 2}]', "c.jsonl": '{"m": 1}\n\n{"m": 2}'}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
        assert read_records(tmp_path / name) == [{"m": 1}, {"m": 2}]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(12))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.yaml", "m: 1\nm: 2", "given twice"),
        ("x.json", '{"m": 1, "m": 2}', "given twice"),
        ("x.yaml", "m: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("x.yaml", BOMB, "aliases expanded"),
        ("x.yaml", "a: &a [*a]", "inside itself"),
        ("x.yaml", "[" * 40 + "]" * 40, "nested deeper"),
        ("x.yaml", "[" * 100_000, "nest"),
        ("x.json", "[" * 100_000, "nested too deeply"),
        ("x.jsonl", '{"m": 1}\n{"m": }', "x.jsonl:2"),
        ("x.yaml", "a:\n\tb: 1", "not tabs"),
        ("x.yaml", "# nothing\n", "empty"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SimError, match=message):
        read_records(tmp_path / name)


@seeded(300)
@given(st.lists(st.sampled_from([*"[]{}:,-?&*!|>'\"#%@ \n\t\0", "a", "1", "<<", "!!int ", "!!set ", "2001-99-01"])))
def test_any_text_gives_data_or_a_refusal(pieces):
    with contextlib.suppress(SimError):
        assert isinstance(parse_yaml("".join(pieces), "text"), list)


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    (path := tmp_path / "out.png").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(SimError, match="No space"), whole_file(path) as scratch:
        scratch.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.png", "old")]
