"""One line of control in the child, and the loop that carries out its calls."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

from ascend_sim.cpp.answers import words_of
from ascend_sim.cpp.arguments import Place, arguments_of, unsupported
from ascend_sim.cpp.calls import named
from ascend_sim.cpp.process import ChildOrder, ChildProcess
from ascend_sim.cpp.rows import Item, Row, RowTable
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import DType
from ascend_sim.lang.tensors import GlobalTensor, Tensor

SYMBOL_BYTES, ADDRESS_BYTES = 4, 8


class ChildFunction(NamedTuple):
    """A C++ function. Calling it runs it in the context that named it."""

    context: "ChildContext"
    callee: Sequence[int]
    parameters: Sequence[Item]
    """A blank for each."""

    def words(self, arguments: Sequence[Any]) -> list[int]:
        pairs = zip(self.parameters, arguments, strict=True)
        return [*self.callee, *(word for blank, each in pairs for word in words_of(blank, each))]

    def __call__(self, *arguments: Any) -> Any:
        self.context.child.send(ChildOrder.CALL, self.context.number, self.words(arguments))
        return self.context.serve()


def places_at(addresses: bytes | memoryview) -> Iterator[Place]:
    return zip(repeat(0), memoryview(addresses).cast("Q"))


class ChildContext:
    """A call goes to the entry of `own_calls` with its name, or else to `calls`."""

    def __init__(self, child: ChildProcess, rows: RowTable, number: int) -> None:
        self.child, self.rows, self.number = child, rows, number
        self.objects: dict[int, Any] = {}
        self.own_calls: dict[str, Any] = {"result": self._keep_result}
        self.row: Row | None = None
        """The call being carried out."""
        self._result: Any = None

    def serve(self) -> Any:
        """Until the function that runs in it returns. Gives that function's result."""
        symbols = addresses = b""
        while True:
            message = self.child.receive()
            self.rows.add(message.new_rows)
            symbols, addresses = symbols + message.symbols, addresses + message.addresses
            answer: list[int] = []
            if message.reason == "asked":
                row = self.rows[memoryview(symbols).cast("I")[-1]]
                split = len(addresses) - ADDRESS_BYTES * len(row.allocations)
                if len(symbols) > SYMBOL_BYTES:
                    self.carry_out(symbols[:-SYMBOL_BYTES], addresses[:split], more=False)
                answer = self.answer(row, places_at(addresses[split:]))
                symbols = addresses = b""
            else:
                symbols, addresses = self.carry_out(symbols, addresses, more=message.reason == "more")
            if message.reason == "returned":
                result, self._result = self._result, None
                return result
            self.child.send(ChildOrder.ANSWER, self.number, answer)

    def carry_out(self, symbols: bytes, addresses: bytes, more: bool) -> tuple[bytes, bytes]:
        """Make the calls of a log. If `more` follows, its end may be given back, to be made with that."""
        places = places_at(addresses)
        for symbol in memoryview(symbols).cast("I"):
            self.make_call(self.rows[symbol], places)
        return b"", b""

    def answer(self, row: Row, places: Iterator[Place]) -> list[int]:
        value = self.make_call(row, places)
        return [] if row.reply is None else words_of(row.reply, value)

    def make_call(self, row: Row, places: Iterator[Place]) -> Any:
        self.row, name = row, row.name
        arguments, keywords = arguments_of(row, self, places)
        if name[0] == ".":
            return getattr(arguments.pop(0), name[1:])(*arguments, **keywords)
        if name == "=":
            name = arguments.pop(0)
        value = (self.own_calls.get(name) or named(name) or unsupported(name))(*arguments, **keywords)
        if row.name == "=":
            self.objects[row.arguments[0][1]] = value
        return value

    def _keep_result(self, *values: Any) -> None:
        self._result = values[0] if len(values) == 1 else values

    def global_tensor(self, dtype: DType, allocation: int, bypass_l2: bool, place: Place) -> Tensor:
        return GlobalTensor(place[1], dtype)

    def local_tensor(self, dtype: DType, position: int, buffer: int, address: int, size_bytes: int) -> Tensor:
        raise SimError("host code uses a local tensor; only a kernel can")

    def object(self, handle: int) -> Any:
        return self.objects.get(handle)

    def function(self, item: Item) -> ChildFunction:
        return ChildFunction(self, item[1:3], item[3:])
