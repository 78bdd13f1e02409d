
// Paints a timeline's two canvases, and words what is under the pointer.
const DATA = JSON.parse(document.getElementById("data").textContent);
const AXIS = 20, NAMES = 124, INK = "#222", RACE = "#b00020", FONT = "12px system-ui, sans-serif";
const MOST_ARROWS = 150, BARS_PER_PIXEL = 0.75;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const figure = (value, digits = 0) => value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
const counted = (count, noun) => `${figure(count)} ${noun}${Math.round(count) === 1 ? "" : "s"}`;
const micro = (run, cycles) => `${figure(cycles / run.clock, 3)} us`;
const wording = ({ name, detail }) => `${name}${name === "wait" ? " for" : ""} ${detail}`;
const placeName = ([file, line]) => `${DATA.files[file].name.split(/[\\/]/).at(-1)}:${line}`;

function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

/** A canvas with a time axis on top and names on the left. */
class Plot {
  constructor(canvas, run, [from, to], height) {
    const width = canvas.clientWidth, ratio = Math.min(devicePixelRatio, 16000 / height), pen = canvas.getContext("2d");
    Object.assign(canvas, { width: width * ratio, height: height * ratio }).style.height = `${height}px`;
    pen.scale(ratio, ratio);
    Object.assign(pen, { font: FONT, textBaseline: "middle" });
    Object.assign(this, { pen, run, from, to, height, left: NAMES, width: Math.max(1, width - NAMES - 2) });
  }

  x(time) {
    return this.left + ((time - this.from) / (this.to - this.from)) * this.width;
  }

  time(x) {
    return this.from + ((x - this.left) / this.width) * (this.to - this.from);
  }

  /** The left edge and width of a stretch, within the plot. */
  span(start, end, least = 0) {
    const [left, right] = [start, end].map((time) => clamp(this.x(time), this.left - 4, this.left + this.width + 4));
    return [left, Math.max(least, right - left)];
  }

  box(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  outline(colour, ...box) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: 2 }).strokeRect(...box);
  }

  text(text, x, y, align = "center", colour = INK) {
    Object.assign(this.pen, { textAlign: align, fillStyle: colour }).fillText(text, x, y);
  }

  upright(text, x, y, colour) {
    this.pen.save();
    this.pen.transform(0, -1, 1, 0, x, y);
    this.text(text, 0, 0, "center", colour);
    this.pen.restore();
  }

  /** Centred on a stretch: the first of the texts that fits there. */
  caption(texts, [x, width], y, colour) {
    const text = width > 20 && texts.find((each) => this.pen.measureText(each).width + 6 < width);
    if (text) this.text(text, x + width / 2, y, "center", colour);
  }

  line(colour, width, ...points) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width }).beginPath();
    for (const point of points) this.pen.lineTo(...point);
    this.pen.stroke();
  }

  arrow(colour, width, tail, [x, y]) {
    const angle = Math.atan2(y - tail[1], x - tail[0]);
    const barb = (turn) => [x - 6 * Math.cos(angle + turn), y - 6 * Math.sin(angle + turn)];
    this.line(colour, width, tail, [x, y]);
    this.line(colour, width, barb(0.45), [x, y], barb(-0.45));
  }

  /** Draws the axis and the launches, and keeps all that follows out of the margin. */
  frame() {
    const { run, pen } = this, rough = ((this.to - this.from) / run.clock / this.width) * 100;
    const power = 10 ** Math.floor(Math.log10(rough)), step = power * [1, 2, 5, 10].find((each) => each * power >= rough);
    this.text("us", this.left - 30, AXIS / 2, "right", "#666");
    for (let tick = Math.ceil(this.from / run.clock / step); tick * step * run.clock <= this.to; tick++) {
      const x = this.x(tick * step * run.clock), digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
      this.text(figure(Math.abs(tick * step), digits), x, AXIS / 2, x > this.left + this.width - 30 ? "right" : "center", "#666");
      this.box("#e4e4e4", x, AXIS - 3, 1, this.height);
    }
    pen.beginPath();
    pen.rect(this.left - 1, 0, this.width + 3, this.height);
    pen.clip();
    const middle = (AXIS + this.height) / 2;
    for (const [start, end] of run.launches) {
      const [x, width] = this.span(start, end);
      this.box(DATA.colours.launch, x, AXIS, width, this.height);
      if (width > 50) this.caption([`launch, ${micro(run, end - start)}`, "launch"], [x, width], middle, "#666");
      else if (width > 11) this.upright("launch", x + width / 2, middle, "#666");
    }
    this.caption(["the run has ended", "ended"], this.span(run.cycles, Infinity), middle, "#888");
  }

  /** In a chain, names each step along the bottom. */
  steps() {
    this.run.launches.forEach(([start, , name], at, all) => {
      if (!name) return;
      this.box("#888", this.x(start), AXIS, 1, this.height);
      this.caption([name], this.span(start, all[at + 1]?.[0] ?? this.run.cycles), this.height - 8, INK);
    });
  }
}

/** Room for the names of a chain's steps, or for that of a race's end. */
const footOf = ({ run, races }) => (run.launches[0][2] || races.length ? 18 : 2);

function drawOverview(view) {
  const { run } = view, row = clamp(Math.floor(200 / run.cores.length), 3, 22), height = AXIS + row * run.cores.length;
  const plot = Object.assign(new Plot(view.overview, run, [0, view.span], height + footOf(view)), { row });
  const everyNth = Math.ceil(14 / row / (run.cores.length / view.allGroups.length));
  run.cores.forEach((core, at) => {
    const leads = run.cores[at - 1]?.group !== core.group && view.allGroups.indexOf(core.group) % everyNth === 0;
    if (row >= 14 || leads) plot.text(core.name, plot.left - 8, AXIS + (at + 0.5) * row + (row < 8 ? 3 : 0), "right");
  });
  plot.frame();
  plot.pen.imageSmoothingEnabled = false;
  const [x, width] = plot.span(0, run.cycles), [left, wide] = plot.span(...view.window, 3);
  run.cores.forEach((core, at) => {
    const strip = core.strips?.get(view.overviewPipe(core));
    if (strip) plot.pen.drawImage(strip, x, AXIS + at * row, width, row - (row > 3));
  });
  plot.steps();
  plot.box(INK, left - 2, AXIS - 4, wide + 4, 4);
  for (const edge of [left, left + wide]) plot.box("#0009", edge - 0.5, AXIS, 1, height - AXIS);
  for (const group of view.groups) {
    const first = run.cores.findIndex((core) => core.group === group);
    const tall = row * run.cores.filter((core) => core.group === group).length;
    if (wide < 20) plot.outline("#fff", left - 3, AXIS + first * row - 2, wide + 6, tall + 3);
    plot.outline(INK, left - 1, AXIS + first * row, wide + 2, tall - 1);
  }
  for (const end of view.races.flat()) plot.box(RACE, plot.x(end.start) - 2, AXIS + end.core * row, 4, row);
  return plot;
}

/** A lane's busy share throughout the run, as a picture one pixel high. */
function stripOf(run, lane, bins = 1200) {
  const strip = Object.assign(element("canvas"), { width: bins, height: 1 }), image = new ImageData(bins, 1);
  const colour = DATA.pipes[lane.pipe].colour.match(/\w\w/g).map((hex) => parseInt(hex, 16));
  lane.shares(0, run.cycles, bins).forEach((share, bin) => {
    image.data.set(colour, 4 * bin);
    image.data[4 * bin + 3] = share > 0 ? 24 + 231 * share : 0;
  });
  strip.getContext("2d").putImageData(image, 0, 0);
  return strip;
}

function drawShares(plot, lane, middle, tall) {
  const [busy, stalled] = [false, true].map((waits) => lane.shares(plot.from, plot.to, plot.width, waits));
  const floor = middle + tall / 2, heights = busy.map((share) => share && Math.max(1, share * tall));
  heights.forEach((height, x) => plot.box(DATA.pipes[lane.pipe].colour, plot.left + x, floor, 1, -height));
  plot.pen.globalAlpha = 0.5;
  heights.forEach((height, x) => plot.box(DATA.colours.wait, plot.left + x, floor - height, 1, -Math.min(stalled[x] * tall, tall - height)));
  plot.pen.globalAlpha = 1;
}

function drawBars(plot, bars, middle, tall) {
  for (const { op, start, cut, lane } of bars) {
    const [x, width] = plot.span(start, cut, 1), height = op.waits ? 0.55 * tall : tall;
    plot.box(op.waits ? DATA.colours.wait : DATA.pipes[lane.pipe].colour, x, middle - height / 2, width - (width > 3), height);
    const texts = [wording(op), op.name];
    if (tall > 16) plot.caption(texts, [x, width], middle + 1, op.waits ? "#4a3d12" : "#fff");
  }
}

function drawDetail(view) {
  const { run, lanes } = view, row = lanes.length <= 12 ? 30 : lanes.length <= 36 ? 22 : 13, tall = row - (row > 13 ? 5 : 2);
  const plot = Object.assign(new Plot(view.detail, run, view.window, AXIS + row * Math.max(1, lanes.length) + footOf(view)), { row });
  const middles = new Map(lanes.map(({ core, pipe }, at) => [`${core.name} ${pipe}`, AXIS + (at + 0.5) * row]));
  const middleOf = (core, pipe) => middles.get(`${core.name} ${pipe}`);
  lanes.forEach(({ core, pipe }, at) => {
    plot.text(`${core.name} ${DATA.pipes[pipe].name}`, plot.left - 8, middleOf(core, pipe), "right");
    if (at && lanes[at - 1].core !== core) plot.box("#bbb", 0, AXIS + at * row, plot.left + plot.width, 1);
  });
  plot.frame();
  if (!lanes.length) {
    const why = view.cores.every((core) => core.packed) ? "It has no instructions." : "Left out to keep the page small; name it in --cores.";
    plot.text(why, plot.left + 8, AXIS + row / 2, "left");
  }
  plot.bars = lanes.map((lane) => {
    const bars = lane.count(...view.window) <= BARS_PER_PIXEL * plot.width ? lane.bars(...view.window) : null;
    if (bars) drawBars(plot, bars, middleOf(lane.core, lane.pipe), tall);
    else drawShares(plot, lane, middleOf(lane.core, lane.pipe), tall);
    return bars;
  });
  plot.steps();
  const arrowTo = ({ lane, end, set, sender }, colour, width) => {
    const y = middleOf(lane.core, lane.pipe);
    plot.arrow(colour, width, [plot.x(end - set.latency), middleOf(sender, set.pipe) ?? y - 0.6 * row], [plot.x(end), y]);
  };
  // A wait too short to see gets no arrow until it is zoomed into or pointed at.
  const ended = plot.bars.flat().filter((bar) => bar?.set && bar.end <= plot.to && plot.span(bar.start, bar.end)[1] >= 4);
  plot.arrows = ended.length <= MOST_ARROWS && plot.bars.every(Boolean) ? ended : [];
  for (const bar of plot.arrows) arrowTo(bar, "#222c", 0.9);
  for (const ends of view.races) {
    const shown = ends.map((end) => ({ ...end, y: middleOf(run.cores[end.core], end.pipe) })).filter(({ y }) => y);
    plot.pen.setLineDash([4, 3]);
    plot.line(RACE, 1.5, ...shown.map(({ start, end, y }) => [plot.x((start + end) / 2), y]));
    plot.pen.setLineDash([]);
    for (const { start, end, does, y } of shown.filter(({ start, end }) => end > plot.from && start < plot.to)) {
      const [x, width] = plot.span(start, end, 3), label = `race: ${does}`, wide = plot.pen.measureText(label).width + 8;
      plot.outline(RACE, x, y - tall / 2, width, tall);
      const below = shown.some((other) => other.y < y) && y + tall / 2 + 14 < plot.height;
      const top = below ? y + tall / 2 : y - tall / 2 - 14, left = clamp(x - 1, plot.left, plot.left + plot.width - wide);
      plot.box(RACE, left, top, wide, 14);
      plot.text(label, left + 4, top + 8, "left", "#fff");
    }
  }
  for (const bar of [view.selected, view.hovered]) {
    const y = bar && middleOf(bar.lane.core, bar.lane.pipe);
    if (!y) continue;
    const [x, width] = plot.span(bar.start, bar.end, 2);
    plot.outline(INK, x, y - tall / 2, width, tall);
    if (bar.set) arrowTo(bar, INK, 1.8);
  }
  return plot;
}

function placeLines(lead, places) {
  if (!places.length) return lead === "at" ? [] : [element("div", lead.replace(/ at$/, ""))];
  const [[file, line], ...callers] = places, code = DATA.files[file].lines[line - 1]?.trim();
  const called = callers.length ? `, called from ${callers.map(placeName).join(", ")}` : "";
  return [element("div", `${lead} ${placeName(places[0])}${called}`), ...(code ? [element("div", code, "quoted")] : [])];
}

function describe({ run, races }, bar) {
  const { op, set, sender, lane, start, end, repeats } = bar, next = lane.step(bar, 1);
  const said = [
    `${DATA.pipes[lane.pipe].name} of ${lane.core.name}: ${wording(op)}`,
    `${micro(run, end - start)} (${counted(end - start, "cycle")}), from ${micro(run, start)}`,
  ];
  if (next?.start < end) said.push(`The next one starts after ${micro(run, next.start - start)} and overlaps it, so its bar is cut there.`);
  if (repeats > 1) said.push(`Extrapolated: its stretch is played ${figure(repeats)} times.`);
  const racing = races.flat().find((each) => run.cores[each.core] === lane.core && each.pipe === lane.pipe && Math.abs(each.start - start) < 1);
  return [
    ...said.map((text) => element("div", text)),
    ...(racing ? [element("div", `This is the ${racing.does} of a race.`, "error")] : []),
    ...placeLines("at", op.places),
    ...(set ? placeLines(`ended by the ${set.name} on ${DATA.pipes[set.pipe].name} of ${sender.name} at`, set.places) : []),
  ];
}
