// Numbers and values as people read them. It follows src/units and src/wording/label.rs.

"use strict";

/* exported quantity, signedPercent, counted, differingEntries */

/** The units of time, each a thousand times the one before. */
const TIMES = ["ns", "µs", "ms", "s"];

/** @param {number} whole */
const grouped = (whole) => whole.toLocaleString("en");

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} unit */
const symbolOf = (unit) => (unit === "us" ? "µs" : unit);

/**
 * Three significant digits, and a time in the unit that puts it between 1 and 1,000.
 * @type {(value: number, stored: ?string) => string}
 */
const quantity = (value, stored) => {
  const symbol = symbolOf(stored ?? "");
  if (value === 0) return `0 ${symbol}`.trim();
  const size = Math.abs(value);
  let exponent = Math.floor(Math.log10(size));
  const power = 10 ** Math.abs(exponent);
  let digits = Math.round(exponent < 0 ? size * power * 100 : (size * 100) / power);
  if (digits >= 1000) [digits, exponent] = [100, exponent + 1];
  const position = TIMES.indexOf(symbol);
  const steps = position < 0 ? 0 : Math.min(Math.max(Math.floor(exponent / 3), -position), TIMES.length - 1 - position);
  exponent -= 3 * steps;
  let number = `${(digits / 100).toFixed(2)}e${exponent}`;
  if (exponent >= -4 && exponent < 2) number = (digits / 10 ** (2 - exponent)).toFixed(2 - exponent);
  if (exponent >= 2 && exponent <= 11) number = grouped(digits * 10 ** (exponent - 2));
  return `${value < 0 ? "-" : ""}${number} ${TIMES[position + steps] ?? symbol}`.trim();
};

/** @param {number} fraction */
function percent(fraction) {
  const size = Math.abs(fraction * 100);
  const number = size < 9.95 ? size.toFixed(1).replace(/\.0$/, "") : grouped(Math.round(size));
  return `${fraction < 0 ? "-" : ""}${number}%`;
}

/** @param {number} change */
function signedPercent(change) {
  const size = Math.abs(change * 100);
  if (size < 0.05) return "0.0%";
  return (change > 0 ? "+" : "") + (size < 9.95 ? `${(change * 100).toFixed(1)}%` : percent(change));
}

/**
 * Two long lists of folders, with `…` for the entries that both start or end with.
 * @param {string[]} values
 */
function differingEntries(values) {
  if (!values.some((value) => value.length > 60 && value.includes(":/"))) return values;
  const [a, b] = values.map((value) => value.split(":"));
  const shortest = Math.min(a.length, b.length);
  let start = 0;
  while (start < shortest && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end++;
  const before = start > 0 ? [`${a[0].match(/^[^=]*=/)?.[0] ?? ""}…`] : [];
  return [a, b].map((entries) => [...before, ...entries.slice(start, entries.length - end), ...(end > 0 ? ["…"] : [])].join(":"));
}
