"""The other schedules of an attention scenario."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict, replace

from ascend_sim.errors import SimError
from ascend_sim.operators.attention.plan import make_plan
from ascend_sim.operators.attention.scenario import AttentionScenario
from ascend_sim.operators.attention.schedule import AttentionSchedule

AXES: dict[str, tuple[Any, ...]] = {
    "block_q": (32, 64, 128),
    "block_kv": (128, 256, 512, 1024),
    "stack_heads": ("short", "always"),
    "trim_diagonal": (False, True),
    "pipeline_depth": (1, 2, 3),
    "drain": (False, True),
    "kv_stages": (2, 4),
    "handoff": ("gm", "ub"),
    "dealing": ("round_robin", "ranges", "snake"),
    "split_kv": (False, True),
    "bypass_l2": (False, True),
}
_TITLES = {
    "block_q": "another block of queries",
    "block_kv": "another block of keys",
    "stack_heads": "stack heads differently",
    "pipeline_depth": "another pipeline depth",
    "kv_stages": "other L1 stages for K and V",
    "dealing": "deal the tasks differently",
    ("trim_diagonal", False): "multiply whole steps on the diagonal",
    ("trim_diagonal", True): "stop at the keys that hold the diagonal",
    ("drain", False): "keep the pipeline full between tasks",
    ("drain", True): "drain the pipeline after each task",
    ("handoff", "gm"): "hand over through global memory",
    ("handoff", "ub"): "hand over through UB",
    ("split_kv", False): "keep each task on one core",
    ("split_kv", True): "split KV across cores",
    ("bypass_l2", False): "read K and V through L2",
    ("bypass_l2", True): "read K and V past L2",
}


class AttentionSearchSpace:
    def pinned(self, scenario: AttentionScenario) -> AttentionScenario:
        return replace(scenario, schedule=AttentionSchedule(**asdict(make_plan(scenario).blocking)))

    def changes(self, scenario: AttentionScenario) -> Iterator[tuple[str, AttentionScenario]]:
        now = asdict(make_plan(scenario).blocking)
        for key, value in ((key, value) for key, values in AXES.items() for value in values if value != now[key]):
            if key == "trim_diagonal" and not scenario.causal:
                continue
            values = now | {key: value}
            if key == "dealing":
                values["split_kv"] = False
            elif values["split_kv"]:
                values["dealing"] = "ranges"
            try:
                changed = self.pinned(replace(scenario, schedule=AttentionSchedule(**values)))
            except SimError:
                continue
            yield _TITLES.get(key) or _TITLES[key, value], changed
