"""An event id that a kernel picks by hand may be the one that a TQue is using.

On the chip each `enque` and `free_tensor` takes the lowest id that no queue holds, and the wait for it gives it back.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import count

from ascend_sim.hardware.units import Pipe
from ascend_sim.hazards.report import Tally
from ascend_sim.isa.instructions import Flag, FlagKind, SetFlag, WaitFlag
from ascend_sim.isa.location import Where, place, without_callers
from ascend_sim.isa.program import CoreStream, Program, straight_runs


def _event(flag: Flag) -> tuple[Pipe, Pipe]:
    return flag.source, flag.target


def check_queue_ids(program: Program, stream: CoreStream, sets: Iterable[SetFlag], tally: Tally) -> None:
    """`sets` are the stream's, in any order. Few streams use one event in both ways, and only those are read."""
    sets = list(sets)
    by_hand = {each.flag for each in sets if each.flag.kind is FlagKind.EVENT} - program.granted
    events = {_event(each.flag) for each in sets if each.takes_id} & {_event(flag) for flag in by_hand}
    if not (events := {(source, target) for source, target in events if source is not target}):
        return
    raised: dict[Flag, SetFlag] = {}
    held: dict[Flag, SetFlag] = {}
    taken: dict[Flag, deque[Flag | None]] = defaultdict(deque)
    for run, _ in straight_runs(stream.nodes):
        for each in run:
            if type(each) is WaitFlag:
                if taken.get(each.flag) and (given_back := taken[each.flag].popleft()):
                    del held[given_back]
                raised.pop(each.flag, None)
            elif type(each) is SetFlag and _event(flag := each.flag) in events:
                if flag in by_hand:
                    raised[flag] = each
                elif each.takes_id:
                    flag = next(free for number in count() if (free := Flag(*_event(each.flag), number)) not in held)
                    held[flag] = each
                    taken[each.flag].append(flag)
                elif flag.kind is FlagKind.QUEUE:
                    taken[flag].append(None)
                if flag in raised and flag in held:
                    _report(stream, raised.pop(flag), held[flag], tally)


def _report(stream: CoreStream, by_hand: SetFlag, queued: SetFlag, tally: Tally) -> None:
    def explain() -> tuple[Where, str]:
        return by_hand.where, (
            f"{by_hand.flag} of {stream.core} is set by hand while it also stands for the {queued.flag.label}, set at"
            f" {place(queued.where)}, so either wait can take the other's set; get the id from pipe.fetch_event_id"
        )

    tally.add("flag_set_twice", (_event(by_hand.flag), without_callers(by_hand.where)), stream.core, explain)
