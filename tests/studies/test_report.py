import shutil

import pytest

import ascend_sim as sim
from ascend_sim.isa.findings import Finding
from ascend_sim.studies.report.page import write_report

NAME = "</script><script>window.ran = 1</script><a href='x'>=1+1</a>"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path, cube = tmp_path_factory.mktemp("report") / "report.html", {"m": 8192, "n": 8192, "k": 8192}
    write_report([sim.run(cube | {"name": NAME}), sim.run(cube | {"chip": "350"})], path)
    return path


def test_it_is_small_and_names_are_escaped(report):
    assert report.stat().st_size < 10_000_000
    assert "<script>window.ran" not in report.read_text()


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_in_a_browser_it_hovers_pans_and_asks_for_nothing(report):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[*QUIET.split(), "--disable-sync"]
        )
        page, errors, requests = browser.new_page(offline=True), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        assert page.locator("td").first.inner_text() == NAME
        assert page.evaluate("window.ran") is None
        assert page.locator("#whole-run .annotation a").count() == 0
        buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(each => each.dataset.title)")
        assert "Pan" in buttons and not [title for title in buttons if "share" in title.lower()]
        page.locator("#instructions").scroll_into_view_if_needed()
        box = page.locator("#instructions .nsewdrag").bounding_box()
        shown = "document.getElementById('instructions').layout.xaxis.range[0]"
        before, x, on_mte2 = page.evaluate(shown), box["x"] + box["width"] / 2, box["y"] + box["height"] * 2.6 / 12.2
        page.mouse.move(x, on_mte2)
        assert ".py:" in page.locator("#instructions .hovertext").text_content()
        page.mouse.down()
        page.mouse.move(x - 200, on_mte2, steps=2)
        page.mouse.up()
        page.wait_for_function(f"{shown} > {before}")
        assert page.locator("#instructions .scatterlayer .js-line").count() > 10
        browser.close()
    assert not errors
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]


def test_a_notebook_shows_a_result():
    html = sim.run({"name": NAME, "m": 64, "n": 64, "k": 64})._repr_html_()
    assert "limited by" in html and "MTE2" in html
    assert "<script" not in html


def test_a_stopped_kernel_gets_a_page_with_its_findings(tmp_path):
    ran = sim.run({"m": 64, "n": 64, "k": 64})
    hang = Finding("deadlock", "error", "<b>MTE1</b> waits", "kernel.py", 7)
    stopped = sim.Result("hung", ran.hardware, ran.program, None, [hang])
    for results in ([stopped], [stopped, ran]):
        write_report(results, tmp_path / "report.html")
        assert "kernel.py:7: error: deadlock: &lt;b&gt;MTE1" in (tmp_path / "report.html").read_text()
