from xml.etree import ElementTree

import ascend_sim as sim
from ascend_sim.views.gantt import draw_timeline, timeline_figure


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
