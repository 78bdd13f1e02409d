
// One run's overview and instructions: which cores and which window are shown, and what changes them.
const LEAST_CYCLES = 8, BARS_IN_VIEW = 60, DRAG_PIXELS = 4;

function showTip(event, lines) {
  const tip = document.getElementById("tip");
  tip.hidden = !lines.length;
  tip.replaceChildren(...lines);
  if (tip.hidden) return;
  Object.assign(tip.style, { left: 0, top: 0 });
  const below = event.clientY + 18, { clientWidth, clientHeight } = document.documentElement;
  const left = clamp(event.clientX + 12, 0, clientWidth - tip.offsetWidth - 4);
  const top = below + tip.offsetHeight < clientHeight ? below : event.clientY - 12 - tip.offsetHeight;
  Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
}

/** Tells a canvas's clicks, drags and hovers apart. Each handler gets the pointer's place in the canvas. */
function followPointer(canvas, { click, drag, hover }) {
  let pressed;
  const at = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top, event };
  };
  canvas.onpointerdown = (event) => {
    if (event.button) return;
    pressed = at(event);
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const now = at(event);
    if (!pressed) return showTip(event, hover(now));
    if (pressed.last || Math.abs(now.x - pressed.x) >= DRAG_PIXELS) {
      drag(pressed, now, pressed.last ?? pressed);
      pressed.last = now;
      showTip(event, []);
    }
  };
  canvas.onpointerup = () => {
    if (pressed && !pressed.last) click(pressed);
    pressed = null;
  };
  canvas.onpointercancel = canvas.onpointerleave = (event) => {
    pressed = null;
    showTip(event, hover({ x: -1, y: -1 }));
  };
}

class TimelineView {
  constructor(number, page) {
    const run = DATA.runs[number].lanes, node = page.newView("timeline-view", number);
    Object.assign(this, { number, page, run, node, span: run.cycles, window: run.window, groups: [], lanes: [] });
    this.races = DATA.races.filter((race) => race.run === number && race.ends.length).map((race) => race.ends);
    this.allGroups = [...new Set(run.cores.map((core) => core.group))];
    this.unfolded = new Map();
    [this.overview, this.detail] = node.querySelectorAll("canvas");
    this.controls = Object.fromEntries([...node.querySelectorAll("[name]")].map((each) => [each.name, each]));
    this.fillChoices();
    this.listenToControls();
    this.listenToOverview();
    this.listenToDetail();
    new ResizeObserver(() => this.redraw()).observe(node);
    page.track(this.open());
  }

  async open() {
    await (this.races.length && !this.run.chosen ? this.showRace(this.races[0]) : this.showGroups(this.run.groups));
    const filling = setInterval(() => this.redraw(), 300);
    for (const core of this.run.cores) {
      const lanes = await (this.unfolded.get(core) ?? unfold(this.run, core));
      core.strips = new Map(lanes.map((lane) => [lane.pipe, stripOf(this.run, lane)]));
    }
    clearInterval(filling);
    this.redraw();
  }

  get cores() {
    return this.run.cores.filter((core) => this.groups.includes(core.group));
  }

  fillChoices() {
    const { cores } = this.run, { core, pipe } = this.controls, latest = Math.max(...cores.map((each) => each.end));
    for (const group of this.allGroups) {
      const own = cores.filter((each) => each.group === group), end = Math.max(...own.map((each) => each.end));
      core.add(new Option(`${group}, ends at ${micro(this.run, end)}${end === latest && cores.length > own.length ? " (last)" : ""}`, group));
    }
    core.add(new Option("all", "all"));
    core.add(Object.assign(new Option("several", "several"), { hidden: true }));
    // Scalar's time to issue has no bars, so it is the busiest only where nothing else works.
    this.busiest = new Map([...new Set(cores.map((each) => each.kind))].map((kind) => {
      const sums = DATA.pipes.map((_, at) => cores.reduce((sum, each) => sum + (at && each.kind === kind ? each.busy[at] : 0), 0));
      return [kind, sums.indexOf(Math.max(...sums))];
    }));
    const names = [...this.busiest].map(([kind, at]) => DATA.pipes[at].name + (this.busiest.size > 1 ? ` on ${kind} cores` : ""));
    pipe.add(new Option(`the busiest pipe: ${names.join(", ")}`, ""));
    DATA.pipes.forEach(({ name }, at) => cores.some((each) => each.busy[at]) && pipe.add(new Option(name, at)));
  }

  overviewPipe(core) {
    return this.controls.pipe.value ? Number(this.controls.pipe.value) : this.busiest.get(core.kind);
  }

  async showGroups(groups) {
    this.groups = groups;
    this.unfolded = new Map(this.cores.map((core) => [core, this.unfolded.get(core) ?? unfold(this.run, core)]));
    const lanes = await this.page.track(Promise.all(this.unfolded.values()));
    if (this.groups !== groups) return;
    this.lanes = lanes.flat();
    this.controls.core.value = groups.length === 1 ? groups[0] : groups.length === this.allGroups.length ? "all" : "several";
    if (!this.lanes.includes(this.selected?.lane)) this.select(null);
    this.redraw();
  }

  async addCores(...cores) {
    await this.showGroups([...new Set([...this.groups, ...cores.map((core) => core.group)])]);
  }

  showWindow(from, to, alone = false) {
    const length = clamp(to - from, Math.min(LEAST_CYCLES, this.span), this.span), start = clamp(from, 0, this.span - length);
    this.window = [start, start + length];
    if (!alone) this.page.follow(this);
    this.redraw();
  }

  zoom(factor, about = (this.window[0] + this.window[1]) / 2) {
    const [from, to] = this.window, scale = Math.max(factor, LEAST_CYCLES / (to - from));
    this.showWindow(about - (about - from) * scale, about + (to - about) * scale);
  }

  centre(time, length = this.window[1] - this.window[0]) {
    this.showWindow(time - length / 2, time + length / 2);
  }

  /** Selects a bar and brings it into view, near enough to be told from its neighbours. */
  goTo(bar) {
    if (!bar) return;
    const [from, to] = this.window;
    let length = to - from;
    while (length > LEAST_CYCLES && bar.lane.count(bar.start - length, bar.start + length) > 4 * BARS_IN_VIEW) length /= 2;
    const inView = from <= bar.start && bar.end <= to && length === to - from;
    if (!inView) this.centre((bar.start + bar.end) / 2, Math.max(length, 1.2 * (bar.end - bar.start)));
    this.select(bar);
  }

  async showRace(ends) {
    const start = Math.min(...ends.map((end) => end.start)), stop = Math.max(...ends.map((end) => end.end));
    await this.showGroups([...new Set(ends.map((end) => this.run.cores[end.core].group))]);
    this.centre((start + stop) / 2, 2.5 * (stop - start));
  }

  /** Goes to a line's next instruction, on the cores that are shown or else on the first that has one. */
  async showLine(file, line, waits) {
    const wanted = (op) => op.waits === waits && op.places.some((place) => place[0] === file && place[1] === line);
    const first = (time) => this.lanes.map((lane) => lane.find(time, wanted)).filter(Boolean).sort((one, other) => one.start - other.start)[0];
    const shown = this.groups;
    let bar = first(this.window[0]) ?? first(0);
    for (const group of this.run.ops.some(wanted) ? this.allGroups : []) {
      if (bar) break;
      await this.showGroups([group]);
      bar = first(0);
    }
    if (bar) this.goTo(bar);
    else await this.showGroups(shown);
  }

  async showSet({ sender, set, end }) {
    await this.addCores(sender);
    const own = this.lanes.filter((lane) => lane.core === sender), fired = end - set.latency;
    const before = (own.find((lane) => lane.pipe === set.pipe) ?? own[0])?.nearest(fired - 0.5);
    this.goTo(before?.start >= fired ? before.lane.step(before, -1) ?? before : before);
  }

  select(bar) {
    const panel = this.node.querySelector(".selected"), links = element("div");
    const link = (text, href, onclick) => links.append(Object.assign(element("a", text), { href, onclick }));
    this.selected = bar;
    if (bar?.op.places.length) link("Show its line", "#source", () => this.page.showSource(this.number, ...bar.op.places[0]));
    if (bar?.set) {
      link("Go to the work before the set", "#timeline", (event) => {
        event.preventDefault();
        this.page.track(this.showSet(bar));
      });
    }
    panel.replaceChildren(...(bar ? [...describe(this, bar), links] : []));
    this.redraw();
  }

  redraw() {
    this.drawing ??= this.page.track(new Promise(requestAnimationFrame).then(() => {
      this.drawing = null;
      if (!this.node.isConnected) return;
      this.plots = { overview: drawOverview(this), detail: drawDetail(this) };
      [this.controls.from, this.controls.to].forEach((input, at) => {
        if (input !== document.activeElement) input.value = (this.window[at] / this.run.clock).toFixed(3);
      });
    }));
  }

  listenToControls() {
    const { core, pipe, from, to, whole, first, last, in: zoomIn, out } = this.controls;
    const outermost = (pick, key) => this.lanes.map(pick).sort((one, other) => key(one) - key(other))[0];
    core.onchange = () => this.showGroups(core.value === "all" ? this.allGroups : [Number(core.value)]);
    pipe.onchange = () => this.redraw();
    from.onchange = to.onchange = ({ target }) => {
      const [start, end] = this.window, time = target.valueAsNumber * this.run.clock;
      if (Number.isNaN(time)) this.redraw();
      else if (target === from) this.showWindow(time, time < end ? end : time + end - start);
      else this.showWindow(time > start ? start : time - end + start, Math.min(time, this.span));
    };
    zoomIn.onclick = () => this.zoom(0.5);
    out.onclick = () => this.zoom(2);
    whole.onclick = () => this.showWindow(0, this.span);
    first.onclick = () => this.goTo(outermost((lane) => lane.firstBar, (bar) => bar.start));
    last.onclick = () => this.goTo(outermost((lane) => lane.lastBar, (bar) => bar.op.waits * this.span - bar.end));
  }

  listenToOverview() {
    const coreAt = (y) => this.run.cores[Math.floor((y - AXIS) / this.plots.overview.row)];
    const timeAt = (x) => clamp(this.plots.overview.time(x), 0, this.span);
    const choose = ({ y, event }) => {
      const core = coreAt(y);
      if (core && event.shiftKey) this.addCores(core);
      else if (core && !this.groups.includes(core.group)) this.showGroups([core.group]);
    };
    followPointer(this.overview, {
      click: (at) => {
        choose(at);
        if (at.x >= this.plots.overview.left && !at.event.shiftKey) this.centre(timeAt(at.x));
      },
      drag: (pressed, now) => {
        choose(pressed);
        this.showWindow(...[timeAt(pressed.x), timeAt(now.x)].sort((one, other) => one - other));
      },
      hover: ({ x, y }) => {
        const core = this.plots && coreAt(y), pipe = core && this.overviewPipe(core);
        if (!core) return [];
        const busy = `${DATA.pipes[pipe].name} is busy for ${micro(this.run, core.busy[pipe])} in all; the core ends at ${micro(this.run, core.end)}`;
        return [element("div", `${core.name} at ${micro(this.run, timeAt(x))}`), element("div", busy)];
      },
    });
  }

  /** What is under the pointer: a lane, its bars if they are drawn, and one of those. */
  under({ x, y }) {
    const plot = this.plots?.detail, at = plot && x >= plot.left ? Math.floor((y - AXIS) / plot.row) : -1;
    const bars = plot?.bars[at], near = (slack) => bars?.find((bar) => plot.x(bar.start) - slack <= x && x < plot.x(bar.cut) + slack);
    return { lane: this.lanes[at], bars, bar: near(0) ?? near(3) };
  }

  listenToDetail() {
    followPointer(this.detail, {
      click: (at) => {
        const { lane, bars, bar } = this.under(at);
        if (lane && !bars) this.goTo(lane.nearest(this.plots.detail.time(at.x)));
        else this.select(bar);
      },
      drag: (_, now, last) => this.pan((last.x - now.x) / this.plots.detail.width),
      hover: (at) => {
        const { lane, bars, bar } = this.under(at), plot = this.plots?.detail;
        if (bar || this.hovered) this.redraw();
        this.hovered = bar;
        if (bar) return describe(this, bar);
        if (!lane) return [];
        const time = plot.time(at.x), share = (waits) => figure(100 * Math.abs(lane.shares(time, plot.time(at.x + 1), 1, waits)[0]));
        const launching = this.run.launches.some(([start, end]) => start <= time && time < end);
        const state = launching ? "The kernel is being launched." : time > lane.core.end ? "The core has ended."
          : bars ? "Nothing is under way." : `${share(false)}% busy, ${share(true)}% stalled. Click for single instructions.`;
        return [element("div", `${DATA.pipes[lane.pipe].name} of ${lane.core.name} at ${micro(this.run, time)}`), element("div", state)];
      },
    });
    this.detail.addEventListener("wheel", (event) => {
      const plot = this.plots.detail, pixels = event.deltaMode ? 30 : 1, [from, to] = this.window;
      if (event.offsetX < plot.left) return;  // over the names it scrolls the page
      event.preventDefault();
      showTip(event, []);
      if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan((event.deltaX * pixels) / plot.width);
      else this.zoom(2 ** clamp((event.deltaY * pixels) / 240, -2, 2), from + ((event.offsetX - plot.left) / plot.width) * (to - from));
    }, { passive: false });
    this.detail.onkeydown = (event) => {
      const bar = this.selected, sideways = (by) => (bar ? this.goTo(bar.lane.step(bar, by)) : this.pan(by / 5));
      const across = (by) => this.goTo(this.lanes[this.lanes.indexOf(bar?.lane) + by]?.nearest(bar?.start ?? this.window[0]));
      const action = {
        ArrowLeft: () => sideways(-1), ArrowRight: () => sideways(1), ArrowUp: () => across(-1), ArrowDown: () => across(1),
        "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2), Escape: () => this.select(null),
        Home: this.controls.first.onclick, End: this.controls.last.onclick,
      }[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
  }

  pan(share) {
    const [from, to] = this.window;
    this.showWindow(from + share * (to - from), to + share * (to - from));
  }
}
