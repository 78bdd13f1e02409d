// Reads what folded.py packs. All times are cycles from the start of the task, as Python computed them.
"use strict";

/** The first index in [low, high) for which `passed` holds, given that it holds from there on. */
function bisect(low, high, passed) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passed(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function readColumn(bytes, at, width, rows) {
  const column = new Float64Array(rows);
  for (let plane = 0, scale = 1; plane < width; plane++, scale *= 256) {
    for (let row = 0, first = at + plane * rows; row < rows; row++) column[row] += bytes[first + row] * scale;
  }
  for (let row = 0; row < rows; row++) column[row] = bytes[at + row] & 1 ? -(column[row] + 1) / 2 : column[row] / 2;
  return column;
}

/** One pipe of one core. A play is a range of the core's rows and an offset; a bar is one row of one play. */
class Lane {
  constructor(core, pipe, rows, plays) {
    Object.assign(this, { core, pipe, rows, plays, sums: new Map() });
  }

  bar(play, row) {
    const { offset, repeats } = this.plays[play], { kinds, kind, start, end } = this.rows;
    const bar = { lane: this, play, row, repeats, start: start[row] + offset, end: end[row] + offset };
    return Object.assign(bar, kinds[kind[row]]);
  }

  /** The bar after or before one, if there is any. */
  step({ play, row }, by) {
    const { first, stop } = this.plays[play], next = this.plays[play + by];
    if (first <= row + by && row + by < stop) return this.bar(play, row + by);
    return next && this.bar(play + by, by > 0 ? next.first : next.stop - 1);
  }

  get firstBar() {
    return this.bar(0, this.plays[0].first);
  }

  get lastBar() {
    return this.bar(this.plays.length - 1, this.plays.at(-1).stop - 1);
  }

  /** How far a play's rows have started by a time. */
  started({ first, stop, offset }, time) {
    return bisect(first, stop, (row) => this.rows.start[row] + offset > time);
  }

  /** Each play that meets a window, with the range of its rows that do. */
  *ranges(from, to) {
    for (const [number, play] of this.plays.entries()) {
      if (play.from < to && play.to > from) {
        yield [number, Math.max(play.first, this.started(play, from) - 1), this.started(play, to)];
      }
    }
  }

  count(from, to) {
    let count = 0;
    for (const [, first, stop] of this.ranges(from, to)) count += stop - first;
    return count;
  }

  /** In order. `cut` is where a bar is drawn to: the start of the next, if that is before its own end. */
  bars(from, to) {
    const bars = [];
    for (const [play, first, stop] of this.ranges(from, to)) {
      for (let row = first; row < stop; row++) bars.push(this.bar(play, row));
    }
    bars.sort((one, other) => one.start - other.start);
    bars.forEach((bar, at) => (bar.cut = Math.min(bar.end, bars[at + 1]?.start ?? Infinity)));
    return bars.filter((bar) => bar.cut > from);
  }

  nearest(time) {
    const play = Math.max(0, this.plays.findLastIndex((each) => each.from <= time));
    const bar = this.bar(play, Math.max(this.plays[play].first, this.started(this.plays[play], time) - 1));
    const next = this.step(bar, 1);
    return next && next.start - time < time - bar.end ? next : bar;
  }

  /** The first bar from a time on whose op is wanted. */
  find(time, wanted) {
    const { kinds, kind } = this.rows, fits = kinds.map(({ op }) => wanted(op));
    for (const [play, first, stop] of this.ranges(time, Infinity)) {
      for (let row = first; row < stop; row++) if (fits[kind[row]]) return this.bar(play, row);
    }
  }

  /** For each row of a tape: the cycles that its work, or its waits, cover so far, and the time that they reach. */
  covered({ first, stop }, waits) {
    const key = 2 * first + waits, { kinds, kind, start, end } = this.rows;
    if (!this.sums.has(key)) {
      const sum = new Float64Array(stop - first), reach = new Float64Array(stop - first);
      for (let row = first, total = 0, reached = -Infinity; row < stop; row++) {
        if (kinds[kind[row]].op.waits === waits && end[row] > reached) {
          total += end[row] - Math.max(start[row], reached);
          reached = end[row];
        }
        sum[row - first] = total;
        reach[row - first] = reached;
      }
      this.sums.set(key, { sum, reach });
    }
    return this.sums.get(key);
  }

  /** The share of each of a window's bins in which the pipe worked, or stood at a wait. */
  shares(from, to, bins, waits = false) {
    const shares = new Float64Array(bins), width = (to - from) / bins;
    let reached = -Infinity;  // an extrapolated stretch may overlap the one before it
    for (const [number] of this.ranges(from, to)) {
      const play = this.plays[number], { sum, reach } = this.covered(play, waits);
      const until = (edge) => {
        const time = Math.max(edge, reached), at = this.started(play, time) - 1 - play.first;
        return at < 0 ? 0 : sum[at] - Math.max(0, reach[at] + play.offset - time);
      };
      let bin = Math.max(0, Math.floor((play.from - from) / width)), before = until(from + bin * width);
      for (; bin < bins && from + bin * width < play.to; bin++) {
        const after = until(from + (bin + 1) * width);
        shares[bin] = Math.min(1, shares[bin] + (after - before) / width);
        before = after;
      }
      reached = Math.max(reached, reach.at(-1) + play.offset);
    }
    return shares;
  }
}

/** The lanes of one of a run's cores. */
async function unfold(run, core) {
  if (!core.packed) return [];
  const text = atob(core.packed), packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let at = bytes.indexOf(10) + 1;
  const head = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  const total = head.counts.flat().reduce((sum, count) => sum + count, 0);
  const [kind, start, end] = head.widths.map((width) => readColumn(bytes, (at += width * total) - width * total, width, total));
  for (let row = 0; row < total; row++) {
    start[row] += row ? end[row - 1] : 0;
    end[row] += start[row];
  }
  const kinds = head.kinds.map(([op, set, sender]) => ({ op: run.ops[op], set: run.ops[set], sender: run.cores[sender] ?? core }));
  const rows = { kinds, kind, start, end }, repeats = new Map();
  for (const [tape] of head.plays) repeats.set(tape, (repeats.get(tape) ?? 0) + 1);
  let stop = 0;
  return head.counts.flatMap((counts, pipe) => {
    const tapes = counts.map((count) => {
      const first = stop;
      stop += count;
      return { first, stop, last: end.subarray(first, stop).reduce((most, each) => Math.max(most, each), 0) };
    });
    const plays = head.plays.filter(([tape]) => counts[tape]).map(([tape, offset]) => {
      const { first, stop, last } = tapes[tape];
      return { first, stop, offset, from: start[first] + offset, to: last + offset, repeats: repeats.get(tape) };
    });
    return plays.length ? [new Lane(core, pipe, rows, plays)] : [];
  });
}
