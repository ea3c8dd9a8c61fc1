// What scripts add to pages that are complete without them: a filter, sortable tables, long tables
// that start short, and values on hover.

"use strict";

/* exported element, enhanceTables */

/**
 * Text is always added as text, never parsed as markup.
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Partial<HTMLElementTagNameMap[Name]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Name]}
 */
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** Keeps the rows, charts and events that hold every word of the filter. */
function addFilter() {
  const items = "tbody tr, .charts > .chart, .event";
  if (!document.querySelector(`${items}, #comparison`)) return;
  const input = element("input", {
    type: "search",
    className: "filter",
    placeholder: "Filter this page",
    ariaLabel: "Filter this page",
  });
  /** @type {Set<HTMLDetailsElement>} */
  const opened = new Set();
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    document.body.classList.toggle("filtering", words.length > 0);
    for (const item of document.querySelectorAll(items)) {
      const text = item.textContent.toLowerCase();
      item.toggleAttribute("hidden", !words.every((word) => text.includes(word)));
    }
    for (const fold of document.querySelectorAll("details")) {
      const hasMatch = words.length > 0 && fold.querySelector(`:is(${items}):not([hidden])`) !== null;
      if (hasMatch && !fold.open) opened.add(fold);
      if (opened.has(fold)) fold.open = hasMatch;
      if (!hasMatch) opened.delete(fold);
      fold.hidden = words.length > 0 && !hasMatch;
    }
  });
  document.querySelector(".masthead > div")?.append(input);
}

/**
 * The number that a cell starts with, with sizes in bytes. NaN if there is none.
 * @param {string} text
 */
function leadingNumber(text) {
  const powers = ["KiB", "MiB", "GiB"];
  const [figure = "", unit = ""] = text.trim().split(" ");
  return parseFloat(figure.replaceAll(",", "")) * 1024 ** (powers.indexOf(unit) + 1);
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
  const direction = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of table.querySelectorAll("th")) other.ariaSort = null;
  heading.ariaSort = direction > 0 ? "ascending" : "descending";

  const words = new Intl.Collator("en", { numeric: true });
  const rows = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: heading.classList.contains("n") ? leadingNumber(text) : NaN };
  });
  rows.sort(
    (a, b) =>
      Number(isNaN(a.number)) - Number(isNaN(b.number)) ||
      direction * (a.number - b.number || words.compare(a.text, b.text)),
  );
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

/** @param {ParentNode} scope */
function enhanceTables(scope) {
  for (const table of scope.querySelectorAll("table")) {
    const count = table.tBodies[0].rows.length;
    for (const heading of count > 2 ? table.querySelectorAll("th") : []) {
      const onclick = () => sortBy(table, heading);
      heading.replaceChildren(element("button", { type: "button", onclick }, heading.textContent));
    }
    if (table.classList.contains("long")) {
      const more = element("button", { type: "button", className: "more" }, `Show all ${count}`);
      more.onclick = () => {
        table.classList.remove("collapsed");
        more.remove();
      };
      table.classList.add("collapsed");
      table.parentElement?.after(more);
    }
  }
}

/** A chart lists its values in `data-tips`, a line of `X Y TEXT` for each. */
function addTips() {
  const tip = element("div", { className: "tip", hidden: true, ariaHidden: "true" });
  const ring = document.createElementNS("http://www.w3.org/2000/svg", "circle");
  ring.setAttribute("class", "hovered");
  ring.setAttribute("r", "5");
  document.body.append(tip);

  const hide = () => {
    tip.hidden = true;
    ring.remove();
  };
  /** @param {PointerEvent} event */
  const show = (event) => {
    const chart = event.target instanceof Element ? event.target.closest("svg") : null;
    const toScreen = chart?.getScreenCTM();
    if (!chart?.dataset.tips || !toScreen) return hide();
    const points = chart.dataset.tips.trimEnd().split("\n").map((line) => {
      const [x, y, ...words] = line.split(" ");
      const at = new DOMPoint(Number(x), Number(y)).matrixTransform(toScreen);
      const distance = Math.hypot(at.x - event.clientX, (at.y - event.clientY) / 3);
      return { x, y, at, distance, text: words.join(" ") };
    });
    const { x, y, at, text } = points.reduce((a, b) => (a.distance <= b.distance ? a : b));
    ring.setAttribute("cx", x);
    ring.setAttribute("cy", y);
    chart.append(ring);
    tip.textContent = text;
    tip.hidden = false;
    const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.max(4, Math.min(at.x - tip.offsetWidth / 2, rightmost))}px`;
    tip.style.top = `${at.y - tip.offsetHeight - 12}px`;
  };
  document.addEventListener("pointermove", show);
  document.addEventListener("pointerdown", show);
  document.addEventListener("scroll", hide);
}

addFilter();
enhanceTables(document);
addTips();
