"""The shape that a tensor may carry."""

from collections.abc import Iterable
from enum import IntEnum
from math import prod

__all__ = ["DataFormat", "ShapeInfo", "get_shape_size"]

DataFormat = IntEnum("DataFormat", "ND NZ NCHW NC1HWC0 NHWC", start=0)


class ShapeInfo:
    """A shape as it is stored, and as it was before padding."""

    def __init__(
        self, shape: Iterable[int] = (), original_shape: Iterable[int] | None = None, data_format: int = DataFormat.ND
    ) -> None:
        self.sizes = tuple(map(int, shape))
        self.original_sizes = self.sizes if original_shape is None else tuple(map(int, original_shape))
        self.data_format = data_format

    def shape(self, dim: int) -> int:
        """The size of one axis."""
        return self.sizes[dim]

    def original_shape(self, dim: int) -> int:
        """The size of one axis before padding."""
        return self.original_sizes[dim]


def get_shape_size(shape_info: ShapeInfo) -> int:
    """The number of elements."""
    return prod(shape_info.sizes)
