import os
import warnings
from io import BytesIO
from xml.etree import ElementTree

import pytest
from matplotlib.font_manager import fontManager

import ascend_sim as sim
from ascend_sim.views.gantt import draw_timeline, timeline_figure
from ascend_sim.views.pictures import CHINESE_FONTS, bar_chart, installed_chinese_fonts

needs_a_chinese_font = pytest.mark.skipif(
    not os.environ.get("CI") and not installed_chinese_fonts(), reason="needs a Chinese font"
)


def test_a_long_run_gets_an_overview_and_a_readable_window():
    result = sim.run({"m": 4096, "n": 4096, "k": 4096})
    whole, detail = timeline_figure([result]).axes
    assert [each.get_text() for each in whole.get_yticklabels()] == ["Scalar", "MTE2", "MTE1", "Cube", "Fixpipe"]
    assert whole.get_xlim() == (0, result.time_us)
    assert 100 < sum(len(bars.get_paths()) for bars in detail.collections) < 600


def test_a_tiny_kernel_is_labelled_and_its_name_stays_text(tmp_path):
    name = r"<script> $\frac$"
    draw_timeline([sim.run({"name": name, "m": 32, "n": 32, "k": 32})], tmp_path / "tiny.svg")
    text = " ".join(ElementTree.parse(tmp_path / "tiny.svg").getroot().itertext())
    assert name in text
    assert "GM to L1" in text


def test_the_legend_names_every_colour():
    (legend,) = timeline_figure([sim.run({"m": 32, "n": 32, "k": 32})]).legends
    labels = [each.get_text() for each in legend.get_texts()]
    assert labels[:5] == [f"{pipe} busy" for pipe in ("Scalar", "MTE2", "MTE1", "Cube", "Fixpipe")]
    assert labels[5:] == ["stalled at a wait", "launch", "from a set to the wait that it ended"]


@needs_a_chinese_font
def test_a_font_that_was_installed_after_matplotlib_listed_them_is_found(monkeypatch):
    files = {font.fname for font in fontManager.ttflist if font.name in CHINESE_FONTS}
    monkeypatch.setattr(fontManager, "ttflist", [font for font in fontManager.ttflist if font.fname not in files])
    assert installed_chinese_fonts()


@needs_a_chinese_font
def test_chinese_names_are_drawn_as_letters_and_not_as_boxes(caplog):
    def picture(name):
        return bar_chart(name, [(name, 1.0)])._repr_png_()

    assert picture("矩阵") != picture("向量")  # two boxes would look like any other two
    with warnings.catch_warnings(action="error"):
        timeline_figure([sim.run({"name": "矩阵乘", "m": 32, "n": 32, "k": 32})]).savefig(BytesIO())
    assert not caplog.records
