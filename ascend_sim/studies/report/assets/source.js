
// One run's source files, with each line's time and findings.
class SourceView {
  constructor(number, page) {
    const { notes, lanes } = DATA.runs[number], node = page.newView("source-view", number);
    Object.assign(this, { number, page, notes, node, choice: node.querySelector("select"), us: lanes ? lanes.cycles / lanes.clock : 1 });
    for (const file of new Set(notes.map((note) => note.file))) this.choice.add(new Option(DATA.files[file].name, file));
    this.choice.onchange = () => this.show(Number(this.choice.value));
  }

  /** A cell for the pipe that the line kept busy or stalled longest. Its bar is the share of the run. */
  timeCell(note, key, colour) {
    const times = (note?.times ?? []).filter((each) => each[key] > 0).sort((one, other) => other[key] - one[key]);
    const cell = element("td", "", "right"), [most] = times;
    if (!most) return { cell };
    const share = `${Math.min(100, (100 * most[key]) / this.us)}%`, waits = key === "stalled_us";
    cell.textContent = most[key] < 0.005 ? "<0.01" : figure(most[key], 2);
    cell.title = times.map((each) => `${each.pipe}: ${figure(each[key], 3)} us${each.in_calls ? " in what it calls" : ""}`).join("\n");
    cell.classList.toggle("in-calls", most.in_calls);
    Object.assign(cell.style, { minWidth: "6em", background: `linear-gradient(to left, ${colour}${most.in_calls ? 22 : 66} ${share}, #0000 ${share})` });
    cell.onclick = () => this.page.showLine(this.number, note.file, note.line, waits);
    return { cell, pipe: most.pipe, inCalls: most.in_calls };
  }

  row(note, line, code) {
    const row = element("tr"), text = element("td", code, "text"), marks = note?.marks ?? [];
    const busy = this.timeCell(note, "busy_us", "#0072b2"), stalled = this.timeCell(note, "stalled_us", "#e69f00");
    text.append(...marks.map(([mark]) => element("span", mark, "mark")));
    row.classList.add(...marks.map(([, severity]) => `is-${severity}`));
    row.append(busy.cell, element("td", busy.pipe, busy.inCalls ? "in-calls" : ""), stalled.cell, element("td", line, "number"), text);
    return Object.assign(row, { line });
  }

  /** Without a line it goes to the first that is in a finding, or else to the busiest outside Scalar. */
  show(file, line) {
    const notes = new Map(this.notes.filter((note) => note.file === file).map((note) => [note.line, note]));
    const { lines } = DATA.files[file], box = this.node.querySelector(".code"), body = box.querySelector("tbody");
    const numbers = lines.length ? lines.map((_, at) => at + 1) : [...notes.keys()].sort((one, other) => one - other);
    const rows = numbers.map((each) => this.row(notes.get(each), each, lines[each - 1] ?? "(the file could not be read)"));
    if (![...this.choice.options].some(({ value }) => Number(value) === file)) this.choice.add(new Option(DATA.files[file].name, file));
    this.choice.value = file;
    body.replaceChildren();
    for (const row of rows) body.append(row);
    const target = rows.find((row) => row.line === (line ?? this.leading([...notes.values()])?.line));
    target?.classList.toggle("current", Boolean(line));
    box.scrollTop = (target?.offsetTop ?? 0) - box.clientHeight / 3;
  }

  leading(notes) {
    const busy = ({ times }) => Math.max(0, ...times.map((each) => (each.in_calls || each.pipe.endsWith("Scalar") ? 0 : each.busy_us)));
    const rank = ({ marks }) => marks.some(([, severity]) => severity === "error");
    return [...notes].sort((one, other) => rank(other) - rank(one) || busy(other) - busy(one))[0];
  }

  open() {
    this.show(this.leading(this.notes).file);
  }
}
