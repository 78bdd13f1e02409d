
// Which runs are side by side, and the links between the sections.
const SHARED_AXIS_RATIO = 5;

class Page {
  constructor() {
    Object.assign(this, { timelines: new Map(), sources: new Map(), pending: new Set(), shown: [] });
    this.choices = ["first", "second"].map((id) => document.getElementById(id)).filter(Boolean);
    this.linked = document.getElementById("linked");
    for (const choice of this.choices) choice.onchange = () => this.show(this.choices.filter(({ value }) => value).map(({ value }) => Number(value)));
    this.linked?.addEventListener("change", () => this.link());
    for (const link of document.querySelectorAll("[data-source]")) {
      link.onclick = () => this.showSource(...link.dataset.source.split(" ").map(Number));
    }
    for (const link of document.querySelectorAll("[data-race]")) {
      link.onclick = () => this.showRace(DATA.races[link.dataset.race]);
    }
    for (const node of document.querySelectorAll("#lines td, #waits td, #advice pre")) this.linkPlaces(node);
    this.show(DATA.pair);
  }

  /** The page is `aria-busy` until all that is tracked has been unfolded and drawn. */
  track(promise) {
    const mark = () => document.body.setAttribute("aria-busy", this.pending.size > 0);
    this.pending.add(promise);
    mark();
    promise.finally(() => {
      this.pending.delete(promise);
      mark();
    });
    return promise;
  }

  newView(template, number) {
    const node = document.getElementById(template).content.firstElementChild.cloneNode(true);
    node.querySelector("h3").textContent = DATA.runs.length > 1 ? DATA.runs[number].name : "";
    return node;
  }

  /** Makes a link of each `kernel.py:12` in a text, if only one of its run's files has that name. */
  linkPlaces(node) {
    const run = Number(node.closest("[data-run]").dataset.run), files = [...new Set(DATA.runs[run].notes.map((note) => note.file))];
    node.replaceChildren(...node.textContent.split(/([^\s,]+:\d+)/).map((text) => {
      const line = Number(text.split(":").at(-1)), named = files.filter((file) => placeName([file, line]) === text);
      const onclick = () => this.showSource(run, named[0], line);
      return named.length === 1 ? Object.assign(element("a", text), { href: "#source", onclick }) : text;
    }));
  }

  show(numbers) {
    this.choices.forEach((choice, at) => (choice.value = numbers[at] ?? ""));
    this.shown = [...new Set(numbers)];
    for (const side of document.querySelectorAll("[data-run]")) {
      side.style.order = this.shown.indexOf(Number(side.dataset.run));
      side.hidden = side.style.order < 0;
    }
    const place = (id, views, View, key) => {
      const numbers = this.shown.filter((number) => key(DATA.runs[number]));
      for (const number of numbers) views.set(number, views.get(number) ?? new View(number, this));
      document.querySelector(`#${id} .views`)?.replaceChildren(...numbers.map((number) => views.get(number).node));
      return numbers.map((number) => views.get(number));
    };
    this.pair = place("timeline", this.timelines, TimelineView, (run) => run.lanes);
    for (const view of place("source", this.sources, SourceView, (run) => run.notes.length)) view.open();
    if (this.choices.length) this.showVersus();
    if (this.linked) {
      const times = this.pair.map(({ run }) => run.cycles / run.clock);
      this.linked.disabled = times.length < 2;
      this.linked.checked = times.length > 1 && Math.max(...times) <= SHARED_AXIS_RATIO * Math.min(...times);
      this.link();
    }
  }

  showVersus() {
    const [before, after] = this.shown.map((number) => DATA.runs[number].name);
    const rows = (DATA.versus[this.shown.join(" ")] ?? []).map(([heading, text]) => {
      const row = element("tr");
      row.append(element("th", heading), element("td", text));
      return row;
    });
    document.querySelector("#versus h3").textContent = after ? `${after}, against ${before}` : "";
    document.querySelector("#versus table").replaceChildren(...rows);
  }

  link() {
    const longest = Math.max(...this.pair.map(({ run }) => run.cycles / run.clock));
    for (const view of this.pair) {
      view.span = this.linked.checked ? longest * view.run.clock : view.run.cycles;
      view.showWindow(...view.window, true);
    }
    // The shorter run leads, since both have work in its window.
    const [shorter] = [...this.pair].sort((one, other) => one.run.cycles / one.run.clock - other.run.cycles / other.run.clock);
    const [from, to] = shorter?.window ?? [];
    shorter?.showWindow(from, to >= shorter.run.cycles - 1 ? shorter.span : to);
  }

  /** Gives the other of two views on one axis the same window. Their chips' clocks may differ. */
  follow(view) {
    const other = this.linked?.checked && this.pair.includes(view) && this.pair.find((each) => each !== view);
    if (other) other.showWindow(...view.window.map((time) => (time / view.run.clock) * other.run.clock), true);
  }

  /** A run's view, once that run is one of those shown. */
  reveal(number, views) {
    if (!this.shown.includes(number)) this.show([number, this.shown[0]]);
    return views.get(number);
  }

  showSource(number, file, line) {
    this.scrollTo(this.reveal(number, this.sources))?.show(file, line);
    return false;
  }

  showRace({ run, ends }) {
    this.track(this.scrollTo(this.reveal(run, this.timelines)).showRace(ends));
    return false;
  }

  showLine(number, ...line) {
    this.track(this.scrollTo(this.reveal(number, this.timelines)).showLine(...line));
  }

  scrollTo(view) {
    view?.node.scrollIntoView();
    return view;
  }
}

window.report = new Page();
