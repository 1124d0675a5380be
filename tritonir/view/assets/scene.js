// Linked panels: pointing at an element in one lights it up in all.

const MOST_CELLS = 1 << 22;

class Panel {
  // `key` is its name in the address, where it keeps its arrangement, zoom and corner.
  constructor({ role, layout, link, stored }, key, scene) {
    Object.assign(this, { link, key, scene, layout: new Layout(DATA.layouts[layout]), unlink: new Matrix(link) });
    const { name, facts } = this.layout;
    const idOf = (element) => (element < 0 ? -1 : combine(link, element));
    this.grid = new GridView(`${role}: ${name}`, {
      onPoint: (element) => scene.point(idOf(element), this),
      onPin: (element) => scene.pin(idOf(element), this),
      onMove: () => this.remember(),
    });
    this.canStore = 2 ** this.layout.bases.length <= MOST_CELLS;
    this.isStoredAtFirst = stored && this.canStore;
    this.modes = [button("tensor", "Arrange by the tensor's coordinates", () => this.rearrange(false)),
      this.canStore && button("stored", "Arrange as the hardware keeps it", () => this.rearrange(true))].filter(Boolean);
    this.coordinates = html("input", {
      "aria-label": `Element to pin in ${role}`, spellcheck: "false", placeholder: this.layout.shape.map(() => 0).join(", "),
      oninput: () => this.coordinates.setCustomValidity(""),
      onkeydown: (event) => event.key === "Enter" && this.pinTyped(),
    });
    this.holders = html("div", { class: "holders" });
    this.legend = html("div", { class: "legend" });
    this.node = html("section", { class: "card panel" },
      html("header", {},
        html("h3", {}, role),
        html("div", { class: "tools" }, html("span", { class: "tabs" }, this.modes),
          button("+", "Zoom in", () => this.grid.zoomTo(this.grid.zoom * 2)),
          button("−", "Zoom out", () => this.grid.zoomTo(this.grid.zoom / 2)),
          button("123", "Zoom until cells have labels, or back out", () => this.grid.toggleLabels()))),
      html("p", { class: "muted facts", title: facts.join(", ") }, html("code", {}, name), facts.join(" · ")),
      html("div", { class: "readout" }, html("label", {}, html("small", {}, "element"), this.coordinates), this.holders),
      this.grid.node, this.legend);
  }

  restore() {
    const [stored = this.isStoredAtFirst, scale = 0, x = 0, y = 0] = address.numbers(this.key);
    this.arrange(Boolean(stored) && this.canStore, scale, { x, y });
  }

  remember() {
    const { zoom, labelZoom, origin } = this.grid;
    const isAsAtFirst = zoom === 1 && this.isStored === this.isStoredAtFirst;
    const numbers = [this.isStored, zoom > 1 && (zoom / labelZoom).toPrecision(3), origin.x.toFixed(2), origin.y.toFixed(2)];
    address.note({ [this.key]: isAsAtFirst ? null : numbers.map(Number).join() });
  }

  rearrange(isStored) {
    this.arrange(isStored, 0, { x: 0, y: 0 });
    this.remember();
  }

  arrange(isStored, scale, origin) {
    const cells = isStored ? new StoredCells(this.layout) : new TensorCells(this.layout);
    this.isStored = isStored;
    markChosen(this.modes, Number(isStored));
    this.legend.replaceChildren(...cells.legend.map(([colour, meaning]) => swatch(colour, meaning)));
    this.grid.show(cells, scale, origin);
  }

  elementOf(id) {
    return id < 0 ? -1 : this.unlink.solve(id);
  }

  // The scene's number for some coordinates, or -1 if they are not in the tensor.
  idAt(coordinates) {
    const { shape } = this.layout;
    const isInside = (value, axis) => Number.isInteger(value) && value >= 0 && value < shape[axis];
    if (coordinates.length !== shape.length || !coordinates.every(isInside)) return -1;
    return combine(this.link, coordinates.reduce((index, value, axis) => index * shape[axis] + value, 0));
  }

  pinTyped() {
    const words = this.coordinates.value.split(/[\s,()[\]]+/).filter(Boolean);
    const id = this.idAt(words.map(Number));
    if (id >= 0 || !words.length) return this.scene.pin(id, this);
    this.coordinates.setCustomValidity(`Give coordinates up to ${this.layout.shape.map((size) => size - 1).join(", ")}`);
    this.coordinates.reportValidity();
  }

  // `id` is the scene's number for an element. Where it was chosen, its whole thread is marked too.
  point(id, isSource) {
    const element = this.elementOf(id);
    const registers = isSource && element >= 0 && this.layout.inputs.register;
    this.grid.mark({ pointed: element, related: registers ? Array.from(span(registers), (step) => element ^ step) : [] });
    if (document.activeElement !== this.coordinates || element === this.grid.pinned) {
      this.coordinates.value = element < 0 ? "" : this.layout.coordinates(element).join(", ");
      this.coordinates.setCustomValidity("");
    }
    const hint = id < 0 ? "Point, click or type to see who holds it." : "Not in this view.";
    this.holders.replaceChildren(...(element < 0 ? [html("em", {}, hint)] : this.layout.describe(element).map(
      ([name, value]) => html("span", {}, html("small", {}, name), " ", html("b", {}, `${value}`), " "))));
  }

  touch(ids) {
    this.grid.mark({ touched: ids.map((id) => this.unlink.solve(id)).filter((element) => element >= 0) });
  }
}

class Scene {
  constructor(stage, { panels, accesses }) {
    this.panels = panels.map((panel, index) => new Panel(panel, `panel${index}`, this));
    // A reduction's scratch is not drawn, so its offsets lead nowhere.
    const isLinked = this.panels.some((panel) => panel.layout.space === "shared");
    const banks = accesses.length > 0 &&
      new BankView(accesses, (...phase) => isLinked && this.touch(...phase), (id) => isLinked && this.point(id));
    stage.classList.toggle("roomy", !banks);
    stage.replaceChildren(...(banks ? [banks.node] : []), html("div", { class: "panels" }, this.panels.map((panel) => panel.node)));
    if (banks) banks.restore();
    this.panels.forEach((panel) => panel.restore());
    const source = this.panels[address.index("in", this.panels.length) ?? 0];
    this.keep(source.idAt(address.numbers("pin")), source);
  }

  point(id, source) {
    const [shownId, shownSource] = id < 0 ? [this.pinned, this.pinnedIn] : [id, source];
    for (const panel of this.panels) panel.point(shownId, panel === shownSource);
  }

  keep(id, source) {
    Object.assign(this, { pinned: id, pinnedIn: source });
    for (const panel of this.panels) panel.grid.pinned = panel.elementOf(id);
    this.point(-1);
  }

  pin(id, source) {
    this.keep(id, source);
    this.panels.forEach((panel) => panel.grid.revealPin());
    const pin = id < 0 ? null : source.layout.coordinates(source.elementOf(id)).join();
    address.note({ pin, in: (id >= 0 && this.panels.indexOf(source)) || null });
  }

  touch(access, offsets) {
    this.panels.forEach((panel, index) => panel.touch(index === access.panel || panel.layout.space === "shared" ? offsets : []));
  }
}
