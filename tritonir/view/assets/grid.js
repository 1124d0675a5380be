// A zoomable grid. The cells are painted once, a pixel each, and scaled; pointing redraws only an overlay.

const GUTTER = { left: 40, top: 16 };
const LARGEST_CELL = { width: 72, height: 36 };
const LABEL_FONT = "11px ui-monospace, SFMono-Regular, Menlo, Consolas, monospace";
const LABEL_CHARACTER = 6.7;
const LABEL_HEIGHT = 14;
const MOST_LABELLED_ROWS = 128;
const INK = "#16181d";

function paintCells(cells) {
  const canvas = html("canvas", { width: cells.columns, height: cells.rows });
  const image = new ImageData(cells.columns, cells.rows);
  const colours = DATA.fills.map((fill) => [1, 3, 5].map((at) => parseInt(fill.substr(at, 2), 16)));
  for (let cell = 0; cell < cells.columns * cells.rows; cell++) {
    image.data.set(colours[cells.fill(cell)], 4 * cell);
    image.data[4 * cell + 3] = 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

class GridView {
  // `onPoint` and `onPin` are given an element or -1. `onMove` hears of zooming and panning.
  constructor(label, listeners) {
    this.base = html("canvas");
    this.overlay = html("canvas", { tabindex: 0, role: "application", "aria-label": label });
    this.node = html("div", { class: "grid" }, this.base, this.overlay);
    this.node.view = this;
    Object.assign(this, listeners, { pinned: -1 });
    this.marks = { pointed: -1, related: [], touched: [] };
    this.redraw = oncePerFrame(() => this.draw());
    this.listen();
    new ResizeObserver(this.redraw).observe(this.node);
  }

  // `scale` is 1 where labels appear, whatever the window's size, and 0 for the whole tensor.
  show(cells, scale, origin) {
    this.cells = cells;
    this.image = paintCells(cells);
    const last = cells.columns * cells.rows - 1;
    this.labelWidth = LABEL_CHARACTER * Math.max(cells.label(last).length, cells.label(last >> 1).length) + 4;
    Object.assign(this, { zoom: 1, origin: { x: 0, y: 0 }, cursor: -1 });
    this.measure();
    Object.assign(this, { zoom: clamp(scale * this.labelZoom, 1, this.largestZoom), origin });
    this.draw();
  }

  // Sets the size of a cell and of the window onto the cells, and keeps that window inside them.
  measure() {
    const { columns, rows } = this.cells;
    // Where the page lets it, a small tensor grows tall enough to show every label.
    const canLabel = rows <= MOST_LABELLED_ROWS && columns * this.labelWidth < this.node.clientWidth - GUTTER.left;
    this.node.style.setProperty("--labelled-height", `${canLabel ? rows * (LABEL_HEIGHT + 1) + GUTTER.top + 1 : 0}px`);
    // Kept, since asking again after each change to the page would make the browser lay it out anew.
    this.size = [this.node.clientWidth, this.node.clientHeight];
    const room = { width: this.size[0] - GUTTER.left - 1, height: this.size[1] - GUTTER.top - 1 };
    const fitted = { width: room.width / columns, height: room.height / rows };
    this.wide = Math.min(fitted.width * this.zoom, Math.max(fitted.width, this.labelWidth + 8), LARGEST_CELL.width);
    this.tall = Math.min(fitted.height * this.zoom, Math.max(fitted.height, 18), LARGEST_CELL.height);
    this.width = Math.min(room.width, columns * this.wide);
    this.height = Math.min(room.height, rows * this.tall);
    this.origin.x = clamp(this.origin.x, 0, columns - this.width / this.wide);
    this.origin.y = clamp(this.origin.y, 0, rows - this.height / this.tall);
    this.labelZoom = Math.max(this.labelWidth / fitted.width, LABEL_HEIGHT / fitted.height, 1);
    this.largestZoom = 1.5 * this.labelZoom;
  }

  // Around a place on the screen if one is given, or else with the pinned element in the middle.
  zoomTo(zoom, x, y) {
    const pinned = x === undefined ? this.pinnedCell() : -1;
    [x, y] = [x ?? 0, y ?? 0];
    const anchor = { x: this.origin.x + x / this.wide, y: this.origin.y + y / this.tall };
    this.zoom = clamp(zoom, 1, this.largestZoom);
    this.measure();
    this.origin = { x: anchor.x - x / this.wide, y: anchor.y - y / this.tall };
    if (pinned >= 0) this.centre(pinned);
    this.moved();
  }

  moved() {
    this.measure();
    this.redraw();
    this.onMove();
  }

  // Of the cells that hold copies of the pinned element, the one that was chosen.
  pinnedCell() {
    if (this.pinned < 0) return -1;
    const cells = this.cells.cells(this.pinned);
    return cells.includes(this.cursor) ? this.cursor : (cells[0] ?? -1);
  }

  revealPin() {
    const cell = this.pinnedCell();
    if (cell < 0) return;
    const [x, y, width, height] = this.box(cell);
    if (Math.min(x, y, this.width - x - width, this.height - y - height) > -0.5) return;
    this.centre(cell);
    this.moved();
  }

  centre(cell) {
    const [x, y, width, height] = this.box(cell);
    this.origin.x += (x + (width - this.width) / 2) / width;
    this.origin.y += (y + (height - this.height) / 2) / height;
  }

  toggleLabels(x, y) {
    this.zoomTo(this.zoom < this.labelZoom ? this.labelZoom : 1, x, y);
  }

  context(canvas) {
    const ratio = window.devicePixelRatio;
    const [width, height] = this.size.map((length) => Math.round(length * ratio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context.reset();
    context.setTransform(ratio, 0, 0, ratio, GUTTER.left * ratio, GUTTER.top * ratio);
    context.font = LABEL_FONT;
    context.textBaseline = "middle";
    return context;
  }

  clip(context) {
    context.beginPath();
    context.rect(0, 0, this.width, this.height);
    context.clip();
  }

  x(column) {
    return (column - this.origin.x) * this.wide;
  }

  y(row) {
    return (row - this.origin.y) * this.tall;
  }

  // The visible columns or rows that are multiples of `step`.
  visible(axis, step = 1) {
    const length = axis === "x" ? this.width / this.wide : this.height / this.tall;
    const first = Math.floor(this.origin[axis] / step) * step;
    return Array.from({ length: Math.ceil((this.origin[axis] + length - first) / step - 1e-6) }, (_, i) => first + i * step);
  }

  draw() {
    if (!this.cells || !this.node.clientWidth) return;
    this.measure();
    const context = this.context(this.base);
    this.drawAxes(context);
    this.clip(context);
    context.imageSmoothingEnabled = false;
    context.drawImage(this.image, this.x(0), this.y(0), this.cells.columns * this.wide, this.cells.rows * this.tall);
    if (Math.min(this.wide, this.tall) >= 8) this.drawLines(context);
    if (this.zoom >= this.labelZoom) this.drawLabels(context);
    this.drawMarks();
  }

  drawAxes(context) {
    const every = (size, room) => 2 ** Math.max(0, Math.ceil(Math.log2(room / size)));
    context.fillStyle = getComputedStyle(this.node).color;
    context.textAlign = "center";
    for (const column of this.visible("x", every(this.wide, 26))) {
      if (this.x(column + 0.5) >= 0) context.fillText(column, this.x(column + 0.5), -7);
    }
    context.textAlign = "right";
    for (const row of this.visible("y", every(this.tall, this.tall < 12 ? 22 : 12))) {
      if (this.y(row + 0.5) >= 0) context.fillText(this.cells.rowLabel(row), -5, this.y(row + 0.5), GUTTER.left - 5);
    }
  }

  drawLines(context) {
    context.fillStyle = "#ffffff70";
    for (const column of this.visible("x")) context.fillRect(Math.round(this.x(column)), 0, 1, this.height);
    for (const row of this.visible("y")) context.fillRect(0, Math.round(this.y(row)), this.width, 1);
  }

  drawLabels(context) {
    context.textAlign = "center";
    for (const row of this.visible("y")) {
      for (const column of this.visible("x")) {
        const cell = row * this.cells.columns + column;
        context.fillStyle = DATA.inks[this.cells.fill(cell)];
        context.fillText(this.cells.label(cell), this.x(column + 0.5), this.y(row + 0.5) + 1, this.wide - 2);
      }
    }
  }

  // `pointed` is an element; `related` and `touched` are lists of them.
  mark(changes) {
    Object.assign(this.marks, changes);
    if (this.wide) this.drawMarks();
  }

  box(cell) {
    const { columns } = this.cells;
    return [this.x(cell % columns), this.y(Math.floor(cell / columns)), this.wide, this.tall];
  }

  drawMarks() {
    const context = this.context(this.overlay);
    const { pointed, related, touched } = this.marks;
    context.save();
    this.clip(context);
    this.shade(context, touched, `${INK}c0`);
    this.shade(context, related, "#ffffffe0");
    const boxes = pointed < 0 ? [] : this.cells.cells(pointed).slice(0, 64).map((cell) => this.box(cell));
    context.fillStyle = "#ffffff90";
    for (const [x, y, width, height] of boxes.slice(0, this.zoom < this.labelZoom ? 1 : 0)) {
      context.fillRect(0, y + height / 2 - 0.75, x, 1.5);
      context.fillRect(x + width / 2 - 0.75, 0, 1.5, y);
    }
    context.restore();
    boxes.forEach((box) => this.drawRing(context, box));
  }

  // Cells with labels are outlined instead, to stay readable.
  shade(context, elements, colour) {
    const hasLabels = this.zoom >= this.labelZoom;
    context.beginPath();
    for (const element of elements) {
      const [x, y, width, height] = this.box(this.cells.cells(element)[0]);
      if (hasLabels) context.rect(x + 1.5, y + 1.5, width - 2, height - 2);
      else context.rect(x, y, Math.max(1, width), Math.max(1, height));
    }
    Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: 1.5 });
    if (hasLabels) context.stroke();
    else context.fill();
  }

  drawRing(context, [x, y, width, height]) {
    if (x <= -width || x >= this.width || y <= -height || y >= this.height) return;
    const grow = { x: Math.max(0, (11 - width) / 2), y: Math.max(0, (11 - height) / 2) };
    for (const [colour, thickness] of [["#fff", 5], [INK, 2]]) {
      Object.assign(context, { strokeStyle: colour, lineWidth: thickness });
      context.beginPath();
      context.roundRect(x - grow.x, y - grow.y, width + 2 * grow.x, height + 2 * grow.y, 2);
      context.stroke();
    }
  }

  position(event) {
    const { left, top } = this.overlay.getBoundingClientRect();
    return [event.clientX - left - GUTTER.left, event.clientY - top - GUTTER.top];
  }

  cellAt(event) {
    const [x, y] = this.position(event);
    if (x < 0 || y < 0 || x >= this.width || y >= this.height) return -1;
    return Math.floor(this.origin.y + y / this.tall) * this.cells.columns + Math.floor(this.origin.x + x / this.wide);
  }

  point(cell) {
    this.onPoint(cell < 0 ? -1 : this.cells.element(cell));
  }

  pin(cell) {
    this.cursor = cell;
    this.onPin(cell < 0 ? -1 : this.cells.element(cell));
  }

  listen() {
    let dragged = 0;
    build(this.overlay, {
      onpointerdown: (event) => {
        dragged = 0;
        this.overlay.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (!event.buttons) return this.point(this.cellAt(event));
        dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
        this.origin.x -= event.movementX / this.wide;
        this.origin.y -= event.movementY / this.tall;
        this.moved();
      },
      onpointerleave: () => this.point(-1),
      onclick: (event) => {
        const cell = this.cellAt(event);
        // The second click of a double click must not take the pin away again.
        if (dragged < 4 && event.detail < 2) this.pin(cell === this.pinnedCell() ? -1 : cell);
      },
      ondblclick: (event) => this.toggleLabels(...this.position(event)),
      onwheel: (event) => {
        if (!event.ctrlKey && !event.metaKey) return;
        event.preventDefault();
        this.zoomTo(this.zoom * 2 ** clamp(-event.deltaY / 100, -1, 1), ...this.position(event));
      },
      onkeydown: (event) => this.press(event),
    }, []);
  }

  press(event) {
    const action = {
      ArrowLeft: () => this.step(-1, 0),
      ArrowRight: () => this.step(1, 0),
      ArrowUp: () => this.step(0, -1),
      ArrowDown: () => this.step(0, 1),
      Escape: () => this.pin(-1),
      "+": () => this.zoomTo(this.zoom * 2),
      "=": () => this.zoomTo(this.zoom * 2),
      "-": () => this.zoomTo(this.zoom / 2),
    }[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  // With no pin, it starts at the element under the pointer, or else at the first in sight.
  step(across, down) {
    const { columns, rows } = this.cells;
    const [pointed = -1] = this.marks.pointed < 0 ? [] : this.cells.cells(this.marks.pointed);
    const from = this.pinned < 0 ? pointed : this.pinnedCell();
    const [column, row] = from < 0
      ? [Math.ceil(this.origin.x), Math.ceil(this.origin.y)]
      : [(from % columns) + across, Math.floor(from / columns) + down];
    this.pin(clamp(row, 0, rows - 1) * columns + clamp(column, 0, columns - 1));
  }
}
