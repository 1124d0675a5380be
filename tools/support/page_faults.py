"""Finds what is hard to read in the view that a browser shows."""

_SCRIPT = """
const site = document.querySelector(".site:not([hidden])");
const main = site.querySelector("main");
const [faults, boxes] = [[], []];
const walker = document.createTreeWalker(site, NodeFilter.SHOW_TEXT);
for (let node; (node = walker.nextNode()); ) {
  const element = node.parentElement;
  if (!node.data.trim() || !element.checkVisibility() || element.closest("title")) continue;
  if (element.matches("details:not([open])")) continue;
  const scale = element.getScreenCTM?.().a ?? 1;
  const size = parseFloat(getComputedStyle(element).fontSize) * scale;
  if (size < 10.9) faults.push(`${size} pixels high: ${node.data}`);
  let [left, right] = [-Infinity, Infinity];
  for (let outer = element; outer !== site; outer = outer.parentElement) {
    if (getComputedStyle(outer).overflowX === "visible") continue;
    const box = outer.getBoundingClientRect();
    [left, right] = [Math.max(left, box.left), Math.min(right, box.right)];
  }
  const range = document.createRange();
  range.selectNodeContents(node);
  for (const box of range.getClientRects()) {
    const sides = { left: Math.max(left, box.left), right: Math.min(right, box.right) };
    const pane = element.closest("main, nav, .top");
    boxes.push({ ...sides, top: box.top, bottom: box.bottom, node, pane });
  }
}
boxes.sort((a, b) => a.top - b.top);
boxes.forEach((a, index) => {
  for (let next = index + 1, b; (b = boxes[next]) && b.top < a.bottom - 4; next++) {
    const shared = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    if (a.node !== b.node && a.pane === b.pane && shared > 1.5) {
      faults.push(`printed over each other: ${a.node.data} and ${b.node.data}`);
    }
  }
});
if (main.scrollWidth > main.clientWidth) faults.push("it scrolls sideways");
const view = main.querySelector(".view:not([hidden])");
if (!view.querySelector(".card")) faults.push("it is empty");
const verdict = view.querySelector(".verdict");
if (verdict?.getBoundingClientRect().bottom > innerHeight) faults.push("no verdict in sight");
return faults;
"""


def view_names(driver):
    return driver.execute_script("return all(document, '.view').map((view) => view.dataset.view)")


def faults_of(driver, view):
    """Opens a view, and lists text that is tiny or printed over other text, and the like."""
    opening = """history.replaceState(null, "", `#view=${arguments[0]}`);
        dispatchEvent(new PopStateEvent("popstate"));"""
    return driver.execute_script(opening + _SCRIPT, view)
