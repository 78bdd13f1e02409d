"""A search's outcome for the terminal, and as JSON."""

from functools import partial
from typing import Any

from ascend_sim.studies.tune.budget import DEFAULT_BUDGET
from ascend_sim.studies.tune.outcome import AnyTrial, BetterLayout, Trial, Tuning
from ascend_sim.views.text import Section, TextTable, label, percent, printable

LISTED, PLOTTED = 5, 20


def _options(trial: AnyTrial) -> list[str]:
    if not isinstance(trial, Trial):
        return [f"{key}={str(value).lower()}" for key, value in trial.schedule.items()]
    tiling = trial.tiling
    order: str = tiling.order
    if order not in ("m_first", "n_first"):
        order += f"<{tiling.order_window},{tiling.order_direction}>"
    tail = tiling.tail_split if isinstance(tiling.tail_split, str) else "x".join(map(str, tiling.tail_split))
    block = tiling.single_core_m, tiling.single_core_n
    shown = {
        order: True,
        f"cores={tiling.used_core_num}": tiling.used_core_num != trial.scenario.chip.cube_cores,
        "block={}x{}".format(*block): block != (tiling.base_m, tiling.base_n),
        f"split_k={tiling.split_k}:{tiling.reduce}": tiling.split_k > 1,
        f"tail={tail}": tail != "none",
        f"l2_split={tiling.l2_split}x{tiling.l2_split_n}": tiling.l2_split * tiling.l2_split_n > 1,
        f"slots={tiling.workspace_slots}": bool(trial.scenario.epilogue),
    }
    shown |= {
        f"{key}={getattr(tiling, key)}": getattr(tiling, key) for key in ("resident", "repack", "scale_k", "handoff")
    }
    shown |= {key: getattr(tiling, key) for key in ("unit_flag", "preload", "shuffle_k", "static_tiling", "mix_mode")}
    shown |= {f"{side}:bypass": getattr(trial.scenario, side).bypass_l2 for side in "ab"}
    return [text for text, present in shown.items() if present]


def _shape(trial: AnyTrial) -> list[str]:
    if not isinstance(trial, Trial):
        return []
    tiling = trial.tiling
    return [
        tiling.template,
        f"{tiling.base_m}x{tiling.base_n}x{tiling.base_k}",
        "/".join(f"{stages}x{k}" for stages, k in zip(tiling.l1_stages, tiling.panel_k)),
        "/".join(map(str, (*tiling.l0_stages, tiling.l0c_stages))),
    ]


def ranked(tuning: Tuning, top: int) -> list[tuple[str, AnyTrial]]:
    """The best `top` ideas by place, with `=` for a tie; then a safer tie that is not among them, and the library's."""
    listed = [
        (f"{place}=" if place > 1 and tuning.ties(trial) else str(place), trial)
        for place, trial in enumerate(tuning.top(top), start=1)
    ]
    if all(trial is not tuning.safest for _, trial in listed):
        listed.append(("safer", tuning.safest))
    return [*listed, ("library", tuning.library)] if tuning.library else listed


def _table(tuning: Tuning, top: int) -> list[Section]:
    listed = ranked(tuning, top)
    numbered = [_options(trial) for rank, trial in listed if rank != "library" or not isinstance(trial, Trial)]
    shared = [text for text in numbered[0] if all(text in options for options in numbered)]
    of_matmul = isinstance(tuning.winner, Trial)
    tiles = ["template", "base", "L1 A/B", "L0 A/B/C"] if of_matmul else []
    headers, rows = ["", ">us", ">slower", "limit", *tiles, "options"], []
    for rank, trial in listed:
        own = [text for text in _options(trial) if text not in shared or (of_matmul and rank == "library")]
        slower = f"{trial.cycles / tuning.winner.cycles - 1:+z.1%}" if rank != "1" else ""
        rows.append([rank, f"{trial.time_us:.2f}", slower, label(trial.bound), *_shape(trial), " ".join(own)])
    also = f"Every {'row but the library' if of_matmul else 'row'} also has: {' '.join(shared)}"
    return [TextTable(headers, rows, remarks=True), *([also] if shared else ())]


def _layout_keys(tuning: Tuning, better: BetterLayout) -> dict[str, Any]:
    """The scenario keys that make the change."""
    return {
        f"{side}.{key}": new
        for side in "abc"
        for key in ("format", "transposed", "pitch")
        if (new := getattr(getattr(better.trial.scenario, side), key)) is not None
        and new != getattr(getattr(tuning.winner.scenario, side), key)
    }


def _layout(tuning: Tuning) -> list[str]:
    if not (better := tuning.layout):
        return []
    keys = _layout_keys(tuning, better).items()
    changes = " ".join(f"--set {key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in keys)
    speed = f"{better.trial.time_us:.2f} us, {tuning.winner.cycles / better.trial.cycles:.2f}x the winner's speed"
    return [f"Change the layout first. With {better.change} it takes {speed}. Tune again with {changes}"]


def _gain(tuning: Tuning) -> list[str]:
    if not (gain := tuning.gain):
        return []
    span = "likely {:.2f}x to {:.2f}x".format(*gain.range) if gain.range else "its range has not been measured"
    caveat = "That baseline is a guess at what the library runs, so measure both."
    return [f"The winner has {gain.ratio:.2f}x the library's speed ({span}). {caveat}"]


def _trust(tuning: Tuning, top: int) -> list[str]:
    scenario = tuning.winner.scenario
    subject = scenario.chip.family if isinstance(tuning.winner, Trial) else scenario.op
    if tuning.tie_percent is None:
        lines = [f"No ties are marked: the model's error on gains has not been measured on {subject}."]
    else:
        error = f"the model's median error between two known schedules is {tuning.tie_percent:.1f}%"
        lines = [f"= ties with the winner: {error}."] if any(map(tuning.ties, tuning.top(top)[1:])) else []
    if traits := tuning.winner.unproven:
        line = f"Little validated on silicon, in the winner: {', '.join(traits)}."
        if tuning.safest is not tuning.winner:
            line += f" The one that takes {tuning.safest.time_us:.2f} us ties, and is safer."
        lines.append(line)
    if (other := tuning.bypassing) and (gain := 1 - other.cycles / tuning.winner.cycles) >= 0.005:
        sides = " and ".join(side for side in "ab" if getattr(other.scenario, side).bypass_l2)
        lines.append(f"With `l2: bypass` on {sides} the winner takes {other.time_us:.2f} us, {gain:.1%} less.")
    return lines


def tuning_sections(tuning: Tuning, top: int) -> list[Section]:
    winner, counts = tuning.winner, tuning.counts
    heading = f"{printable(winner.scenario.name)} on {printable(winner.scenario.chip.soc)}: {winner.time_us:.2f} us"
    heading += f", {percent(winner.utilization)} of peak" if winner.utilization else ""
    heading += f", with {tuning.target.title}" if tuning.target else ""
    rules = ", ".join(f"{rule} {count}" for rule, count in tuning.rejections.items())
    tally = (
        f"Simulated {counts.simulated}; pruned {counts.pruned} by lower bound; left {counts.untried} past the budget;"
        f" rejected {counts.rejected}"
    )
    tally += f" ({rules})." if rules else "."
    if tuning.cut_short:
        tally += f" These are slow to simulate, so it stopped early; --budget {DEFAULT_BUDGET} goes on."
    return [heading, *_layout(tuning), *_gain(tuning), "", *_table(tuning, top), "", *_trust(tuning, top), tally]


def trial_record(tuning: Tuning, trial: AnyTrial) -> dict[str, Any]:
    bypassing = [side for side in "ab" if isinstance(trial, Trial) and getattr(trial.scenario, side).bypass_l2]
    facts = {"time_us": trial.time_us, "bound": trial.bound, "ties": tuning.ties(trial), "unproven": trial.unproven}
    return facts | {"schedule": trial.schedule, "l2_bypass": bypassing}


def tuning_record(tuning: Tuning, top: int) -> dict[str, Any]:
    """What `--json` adds to the winner's result."""
    entry, better = partial(trial_record, tuning), tuning.layout
    return {
        **tuning.counts._asdict(),
        "target": tuning.target and tuning.target.name,
        "cut_short": tuning.cut_short,
        "rejections": tuning.rejections,
        "tie_percent": tuning.tie_percent,
        "top": [entry(trial) for trial in tuning.top(top)],
        "library": tuning.library and entry(tuning.library),
        "gain": tuning.gain and tuning.gain._asdict(),
        "layout": better and {"change": better.change, "set": _layout_keys(tuning, better), **entry(better.trial)},
        "bypassing": tuning.bypassing and entry(tuning.bypassing),
    }
