"""`sim.compare`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from warnings import warn

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.schema import as_list
from ascend_sim.runner.result import Result, rounded
from ascend_sim.studies.compare.differences import Difference, consecutive_differences
from ascend_sim.studies.compare.view import change_list, comparison_lines, leads
from ascend_sim.studies.outcome import Results
from ascend_sim.studies.programs.call import ProgramCall, with_programs
from ascend_sim.studies.running import AnyRun, run_all
from ascend_sim.studies.scenarios import OnNote, Overrides, ScenarioSpec, dotted_overrides, read_scenarios
from ascend_sim.views.text import Section


def _error(result: Result) -> dict[str, str]:
    if not result.failed:
        return {}
    from ascend_sim.studies.programs.running import why_failed

    return {"error": why_failed(result) or "its output is wrong"}


class Comparison(Results):
    """A list of results, each compared with the one before it."""

    @property
    def differences(self) -> dict[Result, Difference]:
        """By the later result. One that was stopped is passed over."""
        timed = [result for result in self if result.cycles]
        return dict(zip(timed[1:], consecutive_differences(timed)))

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each result's row, with its `speedup`, `verdict` and `changes` against the one before. Times are in us.

        One that failed also has its `error`.
        """
        versus = {
            result: {"speedup": rounded(each.speedup), "verdict": each.verdict, "changes": change_list(each.changes)}
            for result, each in self.differences.items()
        }
        first = dict.fromkeys(("speedup", "verdict", "changes"))
        return [row | versus.get(result, first) | _error(result) for result, row in zip(self, super().rows)]

    def _sections(self) -> Iterator[Section]:
        differences = list(self.differences.values())
        table, verdicts = list(super()._sections()), list(comparison_lines(differences))
        yield from [*verdicts, "", *table] if leads(differences) else [*table, "", *verdicts] if verdicts else table


def compared(results: Iterable[Result], check: bool) -> Comparison:
    """With `check`, programs are held to the output of the first that passed."""
    comparison = Comparison(results)
    if check and (programs := [each for each in comparison if each.settings and not each.failed]):
        from ascend_sim.studies.programs.running import hold_to

        for each in programs[1:]:
            hold_to(programs[0], each)
    return comparison


def runs_to_compare(
    specs: Sequence[ScenarioSpec | ProgramCall | Result],
    chips: Sequence[ChipSpec],
    settings: Overrides,
    dtype: str | None = None,
    on_note: OnNote = warn,
) -> list[AnyRun]:
    """One scenario or program with `settings` is compared with itself unchanged."""

    def read(settings: Overrides) -> Iterator[AnyRun]:
        for spec in specs:
            if isinstance(spec, Result) and (chips or settings):
                raise SimError(f"{spec.name}: a result is not run again on another chip or changed; pass its scenario")
            if isinstance(spec, ProgramCall):
                yield from spec.on_each(chips, settings)
            else:
                yield from (
                    [spec] if isinstance(spec, Result) else read_scenarios([spec], chips, dtype, settings, on_note)
                )

    runs = list(read(settings))
    if len(runs) == 1 and settings and not isinstance(only := runs[0], Result):
        name = f"{only.name}, changed"
        runs = [*read({}), only._replace(name=name) if isinstance(only, Refused) else replace(only, name=name)]
    if len(runs) < 2:
        raise SimError("compare: it takes two scenarios or more; add a scenario, a second chip or a key to change")
    return runs


def compare(
    *runs: ScenarioSpec | ProgramCall | Result | Sequence[ScenarioSpec | ProgramCall | Result],
    chip: ChipSpec | Sequence[ChipSpec] | None = None,
    changes: Mapping[str, Any] | None = None,
    check: bool = False,
    exact: bool = False,
) -> Comparison:
    """Set runs side by side, and say why each differs from the one before. Times are in microseconds.

    A run is a scenario, a file of them, a result, or a list of those. Each scenario runs on each `chip` given.
    `changes` sets keys such as "schedule.base_k", as `--set` does; one scenario is then compared with itself unchanged.
    `check` and `exact` are as for `run`.

    A script, "FILE.py:FUNCTION", a C++ source with a `main`, or a `sim.program` is run, and its launches count as one.
    With `check`, its output must be that of the first.
    """
    if not isinstance(changes or {}, Mapping):
        raise SimError(f'changes: {repr(changes)[:60]} is not a mapping; write {{"b.format": "NZ"}}')
    specs, settings = [spec for each in runs for spec in as_list(each)], dotted_overrides((changes or {}).items())
    return compared(run_all(runs_to_compare(with_programs(specs), as_list(chip), settings), check, exact), check)
