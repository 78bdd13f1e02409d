import json
from collections import defaultdict
from itertools import pairwise

import pytest

import ascend_sim as sim
from ascend_sim.views.selection import Selection
from ascend_sim.views.trace import write_trace

MIX = {"name": "[x]", "m": 256, "n": 256, "k": 512, "a": "int8", "c": "float16", "epilogue": ["dequant"]}


@pytest.mark.parametrize(
    ("scenario", "selection"), [(MIX, Selection()), ({"m": 4096, "n": 4096, "k": 4096}, Selection(window=(100, 140)))]
)
def test_it_meets_what_the_viewers_need(tmp_path, scenario, selection):
    write_trace(sim.run(scenario), tmp_path / "trace.json", selection)
    text = (tmp_path / "trace.json").read_text()
    assert '"profilingType":"op"' in text.partition("[")[0]
    events, lanes, flows = json.loads(text)["traceEvents"], defaultdict(list), defaultdict(dict)
    for event in events:
        assert isinstance(event["pid"], str) and isinstance(event["tid"], str)
        if event["ph"] == "X":
            start = round(event["ts"] * 1000)
            lanes[event["pid"], event["tid"]].append((start, start + round(event["dur"] * 1000), event))
        elif event["ph"] != "M":
            flows[event["id"]][event["ph"]] = event
    assert {(each["pid"], each["tid"]) for each in events if each["name"] == "thread_name"} == set(lanes)
    assert all(earlier[1] <= later[0] for lane in lanes.values() for earlier, later in pairwise(lane))

    def under(end):
        (found,) = (each for a, b, each in lanes[end["pid"], end["tid"]] if a <= round(end["ts"] * 1000) < b)
        return found

    assert len(flows) > 10
    for number, flow in flows.items():
        assert isinstance(number, int) and flow["s"]["ts"] <= flow["t"]["ts"]
        # Perfetto points an arrow from the slice that starts first, and Insight takes the next slice that starts.
        assert under(flow["s"])["ts"] < under(flow["t"])["ts"] == flow["t"]["ts"]
        head = round(flow["t"]["ts"] * 1000)
        *_, wait = (
            each
            for _, end, each in lanes[flow["t"]["pid"], flow["t"]["tid"]]
            if end <= head and each["name"] != "SET_FLAG"
        )
        assert wait["name"] == "WAIT_FLAG"
        assert wait["args"]["set_at"].upper().startswith(flow["s"]["tid"]) and ".py:" in wait["args"]["set_at"]
    assert any(flow["s"]["pid"] != flow["t"]["pid"] for flow in flows.values()) == (scenario is MIX)
