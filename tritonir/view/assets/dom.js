// Building elements. Strings only ever become text nodes, so a file's text stays text.

const DATA = JSON.parse(document.getElementById("data").textContent);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(2).filter((child) => child !== false && child != null));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(label, title, onclick) {
  return html("button", { type: "button", title, "aria-label": title, onclick }, label);
}

function swatch(colour, meaning) {
  return html("span", { class: "key" }, html("i", { style: `background:${colour}` }), meaning);
}

function conflictBadge({ ways, assumed }) {
  const words = ways > 1 ? `${ways}-way` : "no conflicts";
  return html("span", { class: ways > 1 ? "badge bad" : "badge good" }, words, assumed && "*");
}

function markChosen(elements, chosen) {
  elements.forEach((element, index) => element.setAttribute("aria-current", index === chosen));
}

// [0, 1, 2, 8] as "0-2, 8".
function ranges(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first < last ? `${first}–${last}` : first)).join(", ");
}

function plural(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(highest, value));
}

// However many events arrive, the action runs once before the next frame.
function oncePerFrame(action) {
  let isPending = false;
  return () => {
    if (isPending) return;
    isPending = true;
    requestAnimationFrame(() => {
      isPending = false;
      action();
    });
  };
}
