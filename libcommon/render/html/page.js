// Sorting, searching and zooming. The page is whole without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const collator = new Intl.Collator("en", { numeric: true });

// A number, a text, or null for an empty cell.
function keyOf(cell) {
  if (!cell.textContent) return null;
  const number = cell.classList.contains("t") ? NaN : Number(cell.dataset.v ?? cell.textContent);
  return Number.isNaN(number) ? cell.textContent : number;
}

// As --sort does: the largest number first, text from A to Z, and empty cells last either way.
function sortBy(heading, rows) {
  const table = heading.closest("table");
  const before = heading.getAttribute("aria-sort");
  const ascends = before ? before === "descending" : heading.classList.contains("t");
  const keyed = rows.map((row) => [keyOf(row.cells[heading.cellIndex]), row]);

  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
    return (typeof a === "number" ? a - b : collator.compare(a, b)) * (ascends ? 1 : -1);
  });
  for (const other of all("th", table)) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  table.tBodies[0].replaceChildren(...keyed.map(([, row]) => row));
}

function enliven(table) {
  const rows = [...table.tBodies[0].rows];

  for (const heading of all("th", table)) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(heading, rows);
    heading.onkeydown = (event) => event.key === "Enter" && heading.click();
  }
  table.onclick = ({ target }) => target.closest(".long")?.classList.toggle("whole");
  table.onmouseover = ({ target }) => {
    if (target.dataset.v) target.title = target.dataset.v;
    else if (target.matches(".long")) target.title = target.textContent;
  };
}

// Keeps the rows that hold every word, and the tables that have such rows or such a title.
function search(words) {
  const holdsAll = (text) => words.every((word) => text.toLowerCase().includes(word));

  for (const section of all(".table")) {
    const count = section.querySelector("small");
    const isNamed = holdsAll(all("summary > :not(small)", section).map((e) => e.textContent).join(" "));
    const rows = all("tbody tr", section);

    for (const row of rows) {
      row.hidden = !isNamed && !holdsAll([...row.cells].map((cell) => cell.textContent).join(" "));
    }
    const found = rows.filter((row) => !row.hidden).length;
    count.dataset.whole ??= count.textContent;
    count.textContent = (isNamed ? "" : `${found} found; `) + count.dataset.whole;
    section.hidden = !isNamed && !found;
  }
}

function addSearch() {
  const box = Object.assign(document.createElement("input"), {
    type: "search",
    placeholder: "Search the tables",
    ariaLabel: "Search the tables",
    oninput: () => search(box.value.toLowerCase().split(" ").filter(Boolean)),
  });
  document.getElementById("tables").after(box);
}

// A click spreads a frame over the whole width; one on that frame again shows everything.
function addZoom(flame) {
  const percent = (frame, name) => parseFloat(frame.getAttribute(name));
  const places = new Map(all("svg", flame).map((f) => [f, [percent(f, "x"), percent(f, "width")]]));
  let chosen = null;

  flame.classList.add("zooms");
  flame.onclick = ({ target }) => {
    chosen = target.closest("svg") === chosen ? null : target.closest("svg");
    const [left, width] = places.get(chosen) ?? [0, 100];

    for (const [frame, [x, size]] of places) {
      const from = Math.max(0, ((x - left) / width) * 100);
      const to = Math.min(100, ((x + size - left) / width) * 100);

      frame.classList.toggle("narrow", to - from < 2.5);
      frame.setAttribute("x", `${from}%`);
      frame.setAttribute("width", `${Math.max(0, to - from)}%`);
    }
  };
}

function drawTicks(ticks, scale) {
  const end = Number(ticks.dataset.end);
  const rough = end / scale / 8;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [2, 5, 10].find((factor) => factor * decade >= rough);
  const [size, unit] = [[1e6, "s"], [1e3, "ms"], [0, "us"]].find(([least]) => end >= least);

  ticks.replaceChildren(...Array.from({ length: Math.ceil(end / step) }, (_, i) => {
    const tick = document.createElement("span");
    tick.style.left = `${(100 * i * step) / end}%`;
    tick.textContent = `${Number(((i * step) / (size || 1)).toPrecision(6))} ${unit}`;
    return tick;
  }));
}

// The lanes grow wider than their pane, which then scrolls. What is under `x` stays there.
function addTimelineZoom(timeline) {
  const pane = timeline.querySelector(".pane");
  const caption = timeline.closest("figure").querySelector("figcaption");
  let scale = 1;

  const zoom = (factor, x = pane.clientWidth / 2) => {
    const share = (pane.scrollLeft + x) / pane.scrollWidth;

    scale = Math.min(Math.max(scale * factor, 1), 64);
    pane.firstChild.style.width = `${100 * scale}%`;
    pane.scrollLeft = share * pane.scrollWidth - x;
    for (const name of all("svg svg", pane)) {
      name.classList.toggle("narrow", parseFloat(name.getAttribute("width")) * scale < 4);
    }
    drawTicks(timeline.querySelector(".ticks"), scale);
  };

  pane.classList.add("zooms");
  pane.querySelector("svg").onclick = (event) =>
    zoom(event.shiftKey ? 1 / 4 : 4, event.clientX - pane.getBoundingClientRect().left);
  for (const [textContent, factor] of [["Zoom in", 2], ["Zoom out", 1 / 2], ["Whole step", 0]]) {
    const onclick = () => zoom(factor);
    caption?.append(Object.assign(document.createElement("button"), { textContent, onclick }));
  }
}

function reveal(id) {
  const section = document.getElementById(id);
  if (!section?.matches(".table")) return;
  document.querySelector("input").value = "";
  search([]);
  section.open = true;
}

all("table").forEach(enliven);
all(".flame").forEach(addZoom);
all(".timeline").forEach(addTimelineZoom);
addSearch();
for (const link of all("a.from[href]")) link.onclick = () => reveal(link.hash.slice(1));
reveal(location.hash.slice(1));
