"""The windows of a filter over a feature map, laid out as the rows of a matrix."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

if TYPE_CHECKING:
    from numpy.typing import NDArray


class FilterAxis(Struct, frozen=True, gc=False):
    """How the filter slides along the height or the width. All count pixels."""

    size: int
    before: int
    """Padding ahead of the first pixel."""
    taps: int
    stride: int
    dilation: int

    def pixel(self, output: Any, tap: Any) -> Any:
        """The pixel under a tap of the filter at its `output`-th place; outside `range(size)` in the padding."""
        return output * self.stride + tap * self.dilation - self.before


class Im2Col(Struct, frozen=True, gc=False):
    """A part of the matrix with a row for each place of the filter, and a column for each plane, tap and channel.

    The feature map is planes of `c0` channels, each pixel by pixel. Channels left over make a last, narrower plane.
    """

    height: FilterAxis
    width: FilterAxis
    places_across: int
    channels: int
    c0: int
    rows: range
    cols: range
    fill: float
    """The value of the padding."""
    origin: int
    """The element of the Move's source, counted row by row, at which the first plane would start."""
    plane: int
    """Elements of that source from one plane to the next."""

    def pick(self, source: "NDArray[Any]", fill: Any) -> "NDArray[Any]":
        """The matrix, from an array with an entry for each element of the source. It wraps round at its end."""
        import numpy as np

        taps, whole = self.height.taps * self.width.taps, self.channels // self.c0
        down, across = np.divmod(np.array(self.rows)[:, None], self.places_across)
        plane, col = np.divmod(np.array(self.cols), taps * self.c0)
        depth = np.where(plane < whole, self.c0, self.channels % self.c0 or self.c0)
        tap, channel = np.divmod(col, depth)
        y, x = self.height.pixel(down, tap // self.width.taps), self.width.pixel(across, tap % self.width.taps)
        inside = (y >= 0) & (y < self.height.size) & (x >= 0) & (x < self.width.size)
        inside &= np.array(self.cols) < taps * self.channels
        index = self.origin + plane * self.plane + (y * self.width.size + x) * depth + channel
        return np.asarray(np.where(inside, source.take(index % source.size), fill), source.dtype)
