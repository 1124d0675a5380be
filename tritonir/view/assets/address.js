// The whole view lives in the address's fragment, so it can be reloaded, sent, and gone back to.

// Browsers refuse a page that rewrites its address many times a second.
const REWRITE_MILLISECONDS = 120;

const address = {
  state: new URLSearchParams(location.hash.slice(1)),

  get(key) {
    return this.state.get(key) ?? "";
  },

  // A comma-separated list. Anyone may have typed it, so what is no number is left out.
  numbers(key) {
    return this.get(key).split(",").filter(Boolean).map(Number).filter(Number.isFinite);
  },

  index(key, count) {
    const [index] = this.numbers(key);
    return Number.isInteger(index) && index >= 0 && index < count ? index : null;
  },

  // For small steps, such as scrolling, which Back should pass over.
  note(changes) {
    this.change(changes);
    this.timer ??= setTimeout(() => this.write("replaceState"), REWRITE_MILLISECONDS);
  },

  // For choices that Back should undo. Without a `base`, the rest of the view is kept.
  push(changes, base = this.state) {
    this.write("replaceState");
    const before = `${this.state}`;
    this.state = new URLSearchParams(base);
    this.change(changes);
    if (`${this.state}` !== before) this.write("pushState");
  },

  change(changes) {
    for (const [key, value] of Object.entries(changes)) {
      if (`${value ?? ""}`) this.state.set(key, value);
      else this.state.delete(key);
    }
  },

  write(method) {
    this.cancel();
    // In a notebook's frame there is no address of its own.
    if (window === window.top) history[method](null, "", `#${this.state}`.replaceAll("%2C", ","));
  },

  cancel() {
    clearTimeout(this.timer);
    this.timer = null;
  },

  listen(onChange) {
    addEventListener("popstate", () => {
      this.cancel();
      this.state = new URLSearchParams(location.hash.slice(1));
      onChange();
    });
  },
};
