// One instruction of one warp, phase by phase: a column for each bank and a row for each cycle.

// In pixels. The chart is drawn to fit, never scaled, so its labels keep their size.
const BANK_CHART = { left: 62, lane: 18, axis: 18, cycles: 120, lowestRow: 15, narrowestBank: 15, character: 6.7 };
const MOST_CYCLES_DRAWN = 8;
const LANES_PER_ROW = 32;
const PLAY_MILLISECONDS = 700;

// The lanes of a phase as blocks of adjacent words. Lanes that want the same words share a block.
function runPhase(access, { warp, instruction, phase }) {
  const first = combine(access.repeats, instruction) ^ combine(access.warps, warp);
  const size = Math.max(1, access.run_bits / 8);
  const blocks = new Map();
  const offsets = [];
  for (const lane of access.groups[phase]) {
    const offset = first ^ combine(access.lanes, lane);
    const byte = Math.floor((padded(offset, access.padding) * access.element_bits) / 8);
    offsets.push(...Array.from({ length: access.run_bits / access.element_bits }, (_, i) => offset + i));
    const word = Math.floor(byte / WORD_BYTES);
    const length = Math.floor((byte + size - 1) / WORD_BYTES) - word + 1;
    if (!blocks.has(word)) blocks.set(word, { word, length, offset, byte, lanes: [] });
    blocks.get(word).lanes.push(lane);
  }
  const queues = Array.from({ length: access.banks }, () => []);
  const pieces = [...blocks.values()].flatMap((block) => enqueue(block, queues));
  for (const piece of pieces) piece.collides = queues[piece.bank].length > 1;
  return { pieces, queues, offsets, ways: Math.max(...queues.map((queue) => queue.length)) };
}

// Puts a block's words into their banks' queues, and returns the rectangles that they fill.
function enqueue(block, queues) {
  const pieces = [];
  for (let word = block.word; word < block.word + block.length; word++) {
    const bank = word % queues.length;
    const known = queues[bank].findIndex((entry) => entry.word === word);
    const cycle = known < 0 ? queues[bank].push({ word, lanes: block.lanes }) - 1 : known;
    const last = pieces.at(-1);
    if (last?.cycle === cycle && last.bank + last.width === bank) last.width++;
    else pieces.push({ ...block, bank, cycle, width: 1 });
  }
  return pieces;
}

class BankView {
  // `onPhase(access, offsets)` hears what a phase touches, and `onPoint(offset or -1)` the pointer.
  constructor(accesses, onPhase, onPoint) {
    Object.assign(this, { accesses, onPhase, onPoint });
    this.tabs = accesses.map((access, index) =>
      html("button", { type: "button", onclick: () => this.pick(index) }, access.label, conflictBadge(access)));
    this.summary = html("p", { class: "muted" });
    this.steppers = html("div", { class: "steppers" });
    this.verdict = html("p", { class: "phase", "aria-live": "polite" });
    this.chart = html("div", { class: "chart" });
    this.node = html("section", { class: "card banks" },
      html("header", {}, html("h3", {}, "Banks"), html("div", { class: "tabs" }, this.tabs), this.steppers),
      this.verdict, this.chart,
      html("footer", {}, this.summary, html("div", { class: "legend" },
        swatch("var(--good-fill)", "alone on its banks"), swatch("var(--bad-fill)", "in conflict"),
        swatch(`${INK}c0`, "this phase's elements, in the grids"))));
    new ResizeObserver(oncePerFrame(() => this.node.isConnected && this.draw())).observe(this.chart);
  }

  restore() {
    const ways = this.accesses.map((access) => access.ways);
    this.choose(address.index("access", ways.length) ?? ways.lastIndexOf(Math.max(...ways)));
  }

  pick(access) {
    address.push({ access, warp: null, instruction: null, phase: null });
    this.choose(access);
  }

  choose(index) {
    const access = (this.access = this.accesses[index]);
    markChosen(this.tabs, index);
    this.counts = { warp: 1 << access.warps.length, instruction: access.instructions, phase: access.groups.length };
    this.place = Object.fromEntries(Object.entries(this.counts).map(([name, count]) => [name, address.index(name, count) ?? 0]));
    this.outputs = {};
    this.play(false);
    this.playButton = button("▶", "Play", () => this.play(!this.timer));
    this.steppers.replaceChildren(...Object.keys(this.counts).map((name) => this.stepper(name)), this.playButton);
    const ideal = access.cycles > access.ideal_cycles ? ` where ${access.ideal_cycles} would do` : "";
    this.summary.replaceChildren(
      `Each warp runs ${access.instructions} × `, html("code", {}, access.instruction),
      `, ${access.vector_bits} bits a lane, in ${plural(access.cycles, "cycle")}${ideal}.`,
      access.assumed ? " * This model is assumed, not measured." : "");
    this.draw();
  }

  stepper(name) {
    this.outputs[name] = html("output");
    return html("span", { class: "stepper" }, name,
      button("‹", `Previous ${name}`, () => this.advance(name, -1)), this.outputs[name],
      button("›", `Next ${name}`, () => this.advance(name, 1)));
  }

  // Past the last phase comes the next instruction, and past the last of those the next warp.
  advance(name, step) {
    const count = this.counts[name];
    const next = this.place[name] + step;
    this.place[name] = (next + count) % count;
    address.note({ [name]: this.place[name] || null });
    const outer = { phase: "instruction", instruction: "warp" }[name];
    if (outer && next !== this.place[name]) this.advance(outer, step);
    else this.draw();
  }

  play(isOn) {
    clearInterval(this.timer);
    const tick = () => (this.node.isConnected ? this.advance("phase", 1) : this.play(false));
    this.timer = isOn && setInterval(tick, PLAY_MILLISECONDS);
    this.playButton?.setAttribute("aria-pressed", isOn);
  }

  draw() {
    const { access, place } = this;
    for (const [name, output] of Object.entries(this.outputs)) {
      output.textContent = name === "warp" ? place.warp : `${place[name] + 1} of ${this.counts[name]}`;
    }
    const run = runPhase(access, place);
    this.verdict.replaceChildren(...this.describe(run));
    const rows = clamp(access.ways, 2, MOST_CYCLES_DRAWN);
    const rowHeight = clamp(BANK_CHART.cycles / rows, BANK_CHART.lowestRow, 22);
    const top = Math.ceil(2 ** access.lanes.length / LANES_PER_ROW) * BANK_CHART.lane + 4 + BANK_CHART.axis;
    const height = top + rows * rowHeight + (access.ways > rows ? BANK_CHART.axis : 0);
    this.width = Math.max(this.chart.clientWidth - BANK_CHART.left, access.banks * BANK_CHART.narrowestBank);
    this.chart.replaceChildren(svg("svg", { width: BANK_CHART.left + this.width, height },
      this.laneStrip(run), svg("g", { transform: `translate(0 ${top})` }, this.bankGrid(run, rows, rowHeight))));
    this.onPhase(access, run.offsets);
  }

  describe({ queues, ways }) {
    const lanesOf = (queue) => ranges(queue.flatMap((entry) => entry.lanes).sort((a, b) => a - b));
    const active = ranges(this.access.groups[this.place.phase]);
    if (ways === 1) return [html("b", { class: "good" }, "1 cycle. "), `Lanes ${active} run together, and no two want different words of one bank.`];
    const lanes = lanesOf(queues.find((queue) => queue.length === ways));
    const banks = queues.flatMap((queue, bank) => (lanesOf(queue) === lanes ? [bank] : []));
    return [html("b", { class: "bad" }, `${ways}-way conflict. `),
      `Lanes ${lanes} want ${ways} different words of bank${banks.length > 1 ? "s" : ""} ${ranges(banks)}, so this phase takes ${ways} cycles.`];
  }

  laneStrip({ pieces }) {
    const count = 1 << this.access.lanes.length;
    const width = this.width / LANES_PER_ROW;
    const lanes = Array.from({ length: count }, (_, lane) => {
      const own = pieces.filter((piece) => piece.lanes.includes(lane));
      const kind = !own.length ? "idle" : own.some((piece) => piece.collides) ? "collides" : "alone";
      const [x, y] = [(lane % LANES_PER_ROW) * width, Math.floor(lane / LANES_PER_ROW) * BANK_CHART.lane];
      return this.block(`lane ${kind}`, BANK_CHART.left + x, y, width, BANK_CHART.lane, lane, own[0]);
    });
    return [svg("text", { class: "axis", y: BANK_CHART.lane / 2 }, "lane"), ...lanes];
  }

  bankGrid({ pieces, ways }, rows, height) {
    const width = this.width / this.access.banks;
    const x = (bank) => BANK_CHART.left + bank * width;
    const columns = Array.from({ length: this.access.banks }, (_, bank) => [
      svg("text", { class: "axis middle", x: x(bank + 0.5), y: -BANK_CHART.axis / 2 }, bank),
      svg("rect", { class: "column", x: x(bank) + 0.5, width: width - 1, height: rows * height }),
    ]);
    const cycles = Array.from({ length: rows + (ways > rows) }, (_, row) => svg("text", { class: "axis", y: (row + 0.5) * height },
      row < rows ? `cycle ${row + 1}` : `and ${ways - rows} more cycles`));
    const blocks = pieces.filter((piece) => piece.cycle < rows).map((piece) => this.block(`word ${piece.collides ? "collides" : "alone"}`,
      x(piece.bank), piece.cycle * height, piece.width * width, height, ranges(piece.lanes), piece));
    return [svg("text", { class: "axis", y: -BANK_CHART.axis / 2 }, "bank"), ...columns.flat(), ...cycles, ...blocks];
  }

  block(kind, x, y, width, height, label, piece) {
    const fits = `${label}`.length * BANK_CHART.character < width;
    const pointer = piece && { onpointerenter: () => this.onPoint(piece.offset), onpointerleave: () => this.onPoint(-1) };
    return svg("g", { class: kind, ...pointer },
      piece && svg("title", {}, `lane ${ranges(piece.lanes)}: byte ${piece.byte}`),
      svg("rect", { x: x + 0.5, y: y + 0.5, width: width - 1, height: height - 1, rx: 2 }),
      fits && svg("text", { class: "middle", x: x + width / 2, y: y + height / 2 }, label));
  }
}
