"""Every Python block of the docs, and every command in a console block, is run."""

import contextlib
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from ascend_sim.cli import command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def blocks(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page != TUTORIAL], ids=lambda page: page.name
)
def test_the_examples_of_a_page_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    names = {"__name__": "docs"}
    with contextlib.chdir(tmp_path):
        for number, (kind, text) in enumerate(blocks(page)):
            if kind == "python":
                (script := tmp_path / f"block{number}.py").write_text(text)
                exec(compile(text, script, "exec"), names)
                continue
            for line in re.findall(r"^\$ ascend-sim (.*)", text.replace("\\\n", " "), re.MULTILINE):
                outcome = CliRunner().invoke(command, shlex.split(line, comments=True), catch_exceptions=False)
                assert outcome.exit_code == line.endswith("broken_kernel.py"), f"{line}\n{outcome.output}"


def test_the_tutorial_goes_from_a_race_to_the_time_that_its_advice_promised(tmp_path):
    follow = runpy.run_path(str(ROOT / "scripts" / "tutorial.py"))["follow"]
    _, (_, racy, mended, advised, fast, saved, slowed, claimed) = follow(tmp_path)
    assert [each.status for each in (racy, mended, advised, fast, saved, slowed, claimed)] == [1, 0, 0, 0, 0, 1, 0]
    assert "SLOWER" in slowed.output
    assert "error: race" in racy.output and "EnQue and DeQue" in racy.output and "mostly its latency" in mended.output
    kernel = (tmp_path / "swiglu.asc").read_text()
    pasted = re.findall(r"becomes:\n(.*)", advised.output)
    assert len(pasted) == 2 and all(line in kernel for line in pasted) and "(4,096 elements)" in advised.output
    promised = float(re.search(r"With all of it: .*, (.*) us", advised.output)[1])
    before, after = (float(re.search(r"swiglu: (.*?) us", each.output)[1]) for each in (mended, fast))
    assert after == pytest.approx(promised, rel=0.02) and before > 5 * after


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
