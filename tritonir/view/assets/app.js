// Shows the view that the address names, and keeps the address up to date.

const COPIED_MILLISECONDS = 1500;
const VIEWS = all(document, ".view");
const ORDERS = new Map(all(document, ".ranked").map((body) => [body, [...body.children]]));
const OPEN_AT_FIRST = new Set(all(document, ".view details[open]"));
let shown = null;

function all(root, selector) {
  return [...root.querySelectorAll(selector)];
}

function show() {
  shown?.querySelector(".stage")?.replaceChildren();
  shown = VIEWS.find((view) => view.dataset.view === address.get("view")) ?? VIEWS[0];
  const site = shown.closest(".site");
  for (const each of [...VIEWS, ...all(document, ".site")]) each.hidden = !each.contains(shown);
  arrange();
  markLinks(site);
  const toggled = address.numbers("toggled");
  all(shown, "details").forEach((each, index) => (each.open = OPEN_AT_FIRST.has(each) !== toggled.includes(index)));
  const stage = shown.querySelector(".stage");
  if (stage) new Scene(stage, DATA.scenes[stage.dataset.scene]);
  const main = shown.parentNode;
  main.scrollTop = address.numbers("scroll")[0] ?? 0;
  if (!address.get("scroll")) shown.querySelector(".chosen")?.scrollIntoView({ block: "center" });
  if (document.activeElement === document.body || !document.activeElement.checkVisibility()) main.focus();
}

// Filters, order and the chosen op.
function arrange() {
  const wanted = address.get("show");
  for (const item of all(shown, "[data-tags]")) {
    item.hidden = wanted !== "" && !item.dataset.tags.split(" ").includes(wanted);
    item.classList.toggle("chosen", item.dataset.op === address.get("op"));
  }
  for (const body of all(shown, ".ranked")) {
    const ranked = ORDERS.get(body);
    const rows = address.get("order") === "line" ? ranked.toSorted((a, b) => a.dataset.op - b.dataset.op) : ranked;
    if (rows.some((row, index) => row !== body.children[index])) body.append(...rows);
  }
  for (const tab of all(shown, "[data-key]")) {
    tab.setAttribute("aria-current", address.get(tab.dataset.key) === tab.dataset.value);
  }
}

function stateOf(link) {
  return new URLSearchParams(link.getAttribute("href").slice(1));
}

function markLinks(site) {
  const links = all(site, "nav a");
  const leadsHere = (filter) => links.find((link) =>
    stateOf(link).get("view") === shown.dataset.view && (stateOf(link).get("show") ?? "") === filter);
  const current = leadsHere(address.get("show")) ?? leadsHere("");
  markChosen(links, links.indexOf(current));
  current?.closest("details")?.setAttribute("open", "");
  current?.scrollIntoView({ block: "nearest" });
}

function noteScroll() {
  address.note({ scroll: Math.round(shown.parentNode.scrollTop) || (address.get("op") ? 0 : null) });
}

function choose(changes) {
  address.push(changes);
  arrange();
  markLinks(shown.closest(".site"));
}

// The clipboard's own interface is missing over plain HTTP, and refused in a notebook's frame.
function copy(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), COPIED_MILLISECONDS);
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a, .copy, [data-key], tr[data-op]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  noteScroll();
  const row = target.matches("tr, .source a") && target.closest("tr[data-op]");
  if (row) choose({ op: row.dataset.op });
  else if (target.matches(".copy")) copy(target);
  else if (target.dataset.key) choose({ [target.dataset.key]: target.dataset.value });
  else {
    address.push({}, stateOf(target));
    show();
  }
});

document.addEventListener("scroll", ({ target }) => target === shown.parentNode && noteScroll(), true);

document.addEventListener("toggle", () => {
  const toggled = all(shown, "details").flatMap((each, index) => (each.open === OPEN_AT_FIRST.has(each) ? [] : [index]));
  address.note({ toggled: toggled.join() });
}, true);

history.scrollRestoration = "manual";
address.listen(show);
show();
