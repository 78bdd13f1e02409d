"""What every matplotlib picture shares: its style, its display in a notebook, and its file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import findSystemFonts, fontManager
from matplotlib.ticker import NullFormatter

from ascend_sim.inputs.files import whole_file
from ascend_sim.views.text import micro, printable

DOTS_PER_INCH = 110
CHINESE_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "Source Han Sans CN",
    "Microsoft YaHei", "PingFang SC", "Hiragino Sans GB", "HarmonyOS Sans SC", "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei", "SimHei", "Droid Sans Fallback", "Arial Unicode MS",
)  # fmt: skip
"""The first that is installed draws the letters that matplotlib's own font lacks."""


def installed_chinese_fonts() -> list[str]:
    # matplotlib keeps its list of fonts on disk, and by itself never sees one that was installed later.
    for path in set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # a font that it cannot read, such as colour emoji
            fontManager.addfont(path)
    return sorted({*CHINESE_FONTS} & {*fontManager.get_font_names()}, key=CHINESE_FONTS.index)


_STYLE: dict[Any, Any] = {
    "font.family": ["sans-serif", *installed_chinese_fonts()[:1]],
    "font.size": 9,
    "text.parse_math": False,
    "svg.hashsalt": "ascend-sim",
    "svg.fonttype": "none",
}


@contextmanager
def picture_style() -> Iterator[None]:
    """For both building and saving a picture, since matplotlib makes its ticks late."""
    with rc_context(_STYLE), catch_warnings():
        filterwarnings("ignore", "Glyph .* missing from")  # a name in a script that no font here has
        yield


class Picture(Figure):
    """A figure that a notebook shows whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        with picture_style():
            self.savefig(png := BytesIO(), format="png", dpi=DOTS_PER_INCH)
        return png.getvalue()


def label_plainly(log_axis: Axis) -> None:
    """A log axis would label its ticks in math text, which is off so that users' names stay as typed."""
    log_axis.set_major_formatter(lambda value, _: f"{value:.10g}" if value < 10**6 else f"{value / 10**6:.3g}M")
    log_axis.set_minor_formatter(NullFormatter())


def save_picture(figure: Figure, path: Path) -> None:
    """The suffix of `path` chooses PNG, SVG or PDF."""
    undated = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(path.suffix.lower())
    with picture_style(), whole_file(path) as scratch:
        figure.savefig(scratch, dpi=DOTS_PER_INCH, format=path.suffix[1:].lower(), metadata=undated)


@picture_style()
def bar_chart(title: str, times_us: Sequence[tuple[str, float | None]]) -> Figure:
    """A bar for each name, the first on top. None stands for a run that was refused."""
    figure = Picture((11, 1.3 + 0.25 * len(times_us)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(range(len(times_us)), [time or 0 for _, time in times_us])
    axes.bar_label(bars, ["refused" if time is None else micro(time) for _, time in times_us], padding=3)
    axes.set_yticks(range(len(times_us)), [printable(name) for name, _ in times_us])
    axes.set(xlabel="time (us)", title=printable(title), ylim=(len(times_us) - 0.4, -0.6))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
