// Rows as a table. Nothing is rounded: numbers that JavaScript would change arrive as text.

import { html } from "./dom.js";

const SHORT_DECIMAL = /^(-?\d+)(?:\.(\d{1,4}))?$/;

export const cellText = (cell) =>
  typeof cell === "string" ? cell : cell === null ? "NULL" : JSON.stringify(cell);

export function table({ columns, numeric, rows }, label) {
  const kind = (at) => (numeric[at] ? ".number" : "");
  const head = (name, at) => html(`th${kind(at)}`, { scope: "col" }, name);
  const writers = columns.map((_, at) =>
    numeric[at] ? aligned(rows.map((row) => row[at])) : cellText,
  );
  const cell = (it, at) =>
    it === null
      ? html(`td.null${kind(at)}`, {}, "NULL")
      : html(`td${kind(at)}`, {}, writers[at](it));
  const isOneValue = rows.length === 1 && columns.length === 1 && numeric[0];
  return html(
    isOneValue ? "div.rows.one-value" : "div.rows",
    { role: "group", "aria-label": label, tabindex: 0 },
    html(
      "table",
      {},
      html("thead", {}, html("tr", {}, columns.map(head))),
      html(
        "tbody",
        {},
        rows.map((row) => html("tr", {}, row.map(cell))),
      ),
    ),
  );
}

/** Writes a column's numbers with zeros added, where a few will line up their points. */
function aligned(cells) {
  const parts = cells.filter((it) => it !== null).map((it) => SHORT_DECIMAL.exec(it));
  const places =
    parts.every(Boolean) && Math.max(...new Set(parts.map((it) => it[2]?.length ?? 0)));
  if (!places) return cellText;
  return (cell) => {
    const [, whole, fraction = ""] = SHORT_DECIMAL.exec(cell);
    return `${whole}.${fraction.padEnd(places, "0")}`;
  };
}
