// What scripts add to pages that are complete without them: a filter, sortable tables, long tables
// that start short, and values on hover.

"use strict";

/* exported applyFilter, element, enhanceTables */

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

const FILTERED = "tbody tr, .charts > .chart, .event, .figures > div";
const filterBox = element("input", {
  type: "search",
  className: "filter",
  placeholder: "Filter this page",
  ariaLabel: "Filter this page",
});
const filterStatus = element("p", { className: "notice filter-status", role: "status", hidden: true });
/** @type {Set<HTMLDetailsElement>} The folds that the filter has opened, and will close again. */
const openedFolds = new Set();

/**
 * The words of a text in lower case. Punctuation parts them, so that `launch call` finds
 * `launch_call`, and `us` finds `µs`.
 * @param {string} text
 */
function wordsOf(text) {
  const plain = text.toLowerCase().replace(/[µμ]/g, "u").replace(/(?<=\d),(?=\d{3})/g, "");
  return plain.match(/[\p{L}\p{N}]+(?:\.\d+)*/gu) ?? [];
}

/**
 * What an item is found by: its own words, and the titles of the table and the section it is in.
 * @param {Element} item
 */
function searchText(item) {
  const titles = [item.closest("table")?.caption, item.closest("section, .series")?.querySelector("h2, h3")];
  const parts = item instanceof HTMLTableRowElement ? [...item.cells] : [item];
  return wordsOf([...parts, ...titles].map((part) => part?.textContent ?? "").join(" ")).join(" ");
}

/** Keeps the rows, charts, cards and figures that hold every word of the filter, in any order. */
function applyFilter() {
  const words = wordsOf(filterBox.value);
  const isActive = words.length > 0;
  document.body.classList.toggle("filtering", isActive);
  for (const item of document.querySelectorAll(FILTERED)) {
    const text = isActive ? searchText(item) : "";
    // Without its spaces, the text also matches a size that is typed as `4kib`.
    const joined = text.replace(/(?<=\d) /g, "");
    item.toggleAttribute("hidden", !words.every((word) => text.includes(word) || joined.includes(word)));
  }
  const hasMatch = (/** @type {ParentNode} */ scope) =>
    scope.querySelector(`:is(${FILTERED}):not([hidden])`) !== null;
  for (const fold of document.querySelectorAll("details")) {
    const isWanted = isActive && hasMatch(fold);
    if (isWanted && !fold.open) openedFolds.add(fold);
    if (openedFolds.has(fold)) fold.open = isWanted;
    if (!isWanted) openedFolds.delete(fold);
  }
  for (const group of document.querySelectorAll("details, .table, section, .series")) {
    group.toggleAttribute("hidden", isActive && !hasMatch(group));
  }
  filterStatus.hidden = !isActive || hasMatch(document);
  filterStatus.replaceChildren(...(filterStatus.hidden ? [] : noMatch(filterBox.value.trim())));
}

/**
 * A page that leaves rows out cannot say that there is no such row.
 * @param {string} words
 */
function noMatch(words) {
  if (!document.querySelector(".omitted")) return [`Nothing on this page matches “${words}”.`];
  const whole = document.querySelector("a.every-row")?.cloneNode(true);
  return [`This page leaves some rows out, and none of the others matches “${words}”. `, ...(whole ? [whole, " has them all."] : [])];
}

function addFilter() {
  if (!document.querySelector(`${FILTERED}, #comparison`)) return;
  filterBox.addEventListener("input", applyFilter);
  document.querySelector(".masthead > div")?.append(filterBox);
  document.querySelector("main")?.prepend(filterStatus);
}

/** @type {Record<string, number>} What a unit is worth in bytes or in seconds. */
const UNIT_SIZES = { KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, ns: 1e-9, µs: 1e-6, ms: 1e-3 };

/**
 * The number that a cell starts with, with sizes in bytes and times in seconds. NaN if there is none.
 * @param {string} text
 */
function leadingNumber(text) {
  const [figure = "", unit = ""] = text.trim().split(/\s+/);
  return parseFloat(figure.replaceAll(",", "")) * (Object.hasOwn(UNIT_SIZES, unit) ? UNIT_SIZES[unit] : 1);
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

/** On a phone, a table that is too wide becomes a list in which each figure has its column's title. */
const wideTables = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const table = target.querySelector("table");
    if (!table || target.scrollWidth <= target.clientWidth || !matchMedia("(max-width: 40rem)").matches) continue;
    wideTables.unobserve(target);
    const titles = [...table.querySelectorAll("th")].map((heading) => heading.textContent);
    for (const cell of table.querySelectorAll("td")) cell.dataset.title = titles[cell.cellIndex];
    requestAnimationFrame(() => table.classList.add("labelled"));
  }
});

/** @param {ParentNode} scope */
function enhanceTables(scope) {
  for (const frame of scope.querySelectorAll(".table:not(.grid):not(:has(.stacked))")) wideTables.observe(frame);
  for (const table of scope.querySelectorAll("table")) {
    const count = table.tBodies[0].rows.length;
    for (const heading of count > 2 && !table.closest(".grid") ? table.querySelectorAll("th") : []) {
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

/** The address stays as it is, since on Compare it holds the chosen runs. */
function addSkipLink() {
  document.querySelector(".skip")?.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector("main")?.focus();
  });
}

addSkipLink();
addFilter();
enhanceTables(document);
addTips();
