"""Every example of the manual is run, once, and must print what its page shows."""

import re
import runpy
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "docs.py"))
PAGES, excerpt, follow = SCRIPT["PAGES"], SCRIPT["excerpt"], SCRIPT["follow"]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if page != TUTORIAL], ids=lambda page: page.name)
def test_a_page_shows_what_its_examples_print(page, tmp_path):
    assert follow(read(page), tmp_path)[0] == read(page), "run make docs"


def test_the_tutorial_goes_from_a_race_to_the_time_that_its_advice_promised(tmp_path):
    text, (racy, mended, advised, fast, _, slowed, _) = follow(read(TUTORIAL), tmp_path)
    assert "SLOWER" in slowed.output
    assert "error: race" in racy.output and "DeQue" in racy.output and "mostly its latency" in mended.output
    kernel = read(tmp_path / "swiglu.asc")
    pasted = re.findall(r"becomes:\n(.*)", advised.output)
    assert len(pasted) == 2 and all(line in kernel for line in pasted) and "(4,096 elements)" in advised.output
    promised = float(re.search(r"With all of it: .*, (.*) us", advised.output)[1])
    before, after = (float(re.search(r"swiglu: (.*?) us", each.output)[1]) for each in (mended, fast))
    assert after == pytest.approx(promised, rel=0.02) and before > 5 * after
    assert text == read(TUTORIAL), "run make docs"


@pytest.mark.parametrize(
    ("shown", "now"),
    [
        ("", ""),
        ("old\n", "took 2 us\nbar\n\nadvice 1: a\nb\n\nend\n"),
        ("took 1 us\n...\n", "took 2 us\n...\n"),
        ("took 1 us\n\n...\n", "took 2 us\nbar\n\n...\n"),
        ("...\nadvice 7: z\n...\n", "...\nadvice 1: a\n...\n"),
        ("took 1 us\n...\nadvice 7: z\n", "took 2 us\n...\nadvice 1: a\nb\n\nend\n"),
    ],
)
def test_shown_output_keeps_its_gaps(shown, now):
    assert excerpt(shown, "took 2 us\nbar\n\nadvice 1: a\nb\n\nend\n") == now


def test_stale_output_is_replaced(tmp_path):
    page = "```python\nprint(6 * 7)\n```\n```output\n{}\n```\n"
    assert follow(page.format(41), tmp_path)[0] == page.format(42)


def test_an_exit_status_that_the_page_does_not_state_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="exited with 2"):
        follow("```console\n$ ascend-sim nothing\n```\n", tmp_path)


@cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", re.sub(r"(?s)```.*?```", "", read(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "traces" / "README.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", read(page), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        assert not anchor or anchors(file).count(anchor) == 1, f"{target}#{anchor}"


def test_the_pages_that_the_source_names_exist():
    files = [file for folder in ("ascend_sim", "configs", "examples") for file in (ROOT / folder).rglob("*")]
    texts = [read(file) for file in files if file.suffix in (".py", ".yaml", ".h", ".asc", ".cpp")]
    named = {name for text in texts for name in re.findall(r"(?<![\w/:])docs/[\w-]+\.md", text)}
    assert named and {name for name in named if not (ROOT / name).exists()} == set()
