"""What every study's Python call returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ascend_sim.runner.result import TIMING_KEYS, Result, rounded
from ascend_sim.views import many_results
from ascend_sim.views.selection import CoreChoice, WindowChoice
from ascend_sim.views.text import Section, as_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class StudyOutcome(ABC):
    """It prints as its command does, and shows as tables in a notebook."""

    @property
    @abstractmethod
    def rows(self) -> list[dict[str, Any]]:
        """Plain data, as `pandas.DataFrame` takes it."""

    @abstractmethod
    def _sections(self) -> Iterable[Section]: ...

    def __repr__(self) -> str:
        return as_text(self._sections())

    def _repr_html_(self) -> str:
        from ascend_sim.views.markup import cell_html, sections_html

        return cell_html(*sections_html(self._sections()))


class Results(StudyOutcome, list[Result]):
    """A list of results."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """For each: its name, chip and timing keys, with times in microseconds, and `measured_us` if it has one."""
        keys = ("name", "chip", *TIMING_KEYS, "replayed", "skipped", "failed")
        return [
            rounded({key: getattr(result, key) for key in keys})
            | {"measured_us": (result.measured or {}).get("time_us")}
            for result in self
        ]

    def _sections(self) -> Iterable[Section]:
        return many_results.table_sections([many_results.result_row(result) for result in self])

    def plot(self, cores: CoreChoice = None, window: WindowChoice = None) -> "Figure":
        """Their timelines, stacked. `cores` and `window` (microseconds) are as for `draw_timeline`."""
        from ascend_sim.views.gantt import plot_results

        return plot_results([result for result in self if result.timeline], cores, window)
