// Which chart, if any, would tell the truth about a result.

import { cellText } from "./table.js";

const MOST_BARS = 24;
const MOST_LINES = 6;
const IDENTIFIER = /(^|[\W_])(id|key|code|zip|phone)$/i;
const PERIOD = /(^|[\W_])(year|quarter|month|week|day|hour)$/i;
const DATE = /^\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?$/;

/**
 * Null, or `measures` (the positions of the columns worth drawing) and either
 * `bars` (the label of each) or `lines` (the points of each, in order of time).
 */
export function fit({ columns, numeric, rows, truncated }) {
  if (truncated || rows.length < 2) return null;
  const names = columns.map((it) => it.replace(/([a-z])([A-Z])/g, "$1_$2"));
  const positions = [...columns.keys()];
  const values = (at) => rows.map((row) => row[at]);
  const isAmount = (at) =>
    numeric[at] &&
    !IDENTIFIER.test(names[at]) &&
    values(at).every((it) => Math.abs(Number(it)) <= Number.MAX_SAFE_INTEGER);
  const time = positions.find((at) => values(at).every((it) => momentOf(it, names[at]) !== null));
  const measures = positions.filter((at) => at !== time && isAmount(at));
  const others = positions.filter((at) => at !== time && !numeric[at]);
  if (!measures.length) return null;

  const label = (row, parts) => parts.map((at) => cellText(row[at])).join(" · ");
  if (time !== undefined) {
    const points = rows
      .map((row) => ({ row, label: cellText(row[time]), moment: momentOf(row[time], names[time]) }))
      .sort((a, b) => a.moment - b.moment);
    const lines = Map.groupBy(points, (point) => label(point.row, others));
    const isCourse = (line) => areDistinct(line.map((it) => it.moment));
    const all = [...lines.values()];
    if (all.length <= MOST_LINES && all.every(isCourse) && all.some((it) => it.length > 2)) {
      return { measures, lines };
    }
  }
  const parts = others.length ? others : positions.filter((at) => !measures.includes(at));
  const labels = rows.map((row) => label(row, parts));
  const areBars = parts.length <= 2 && rows.length <= MOST_BARS && areDistinct(labels);
  return areBars ? { measures, bars: labels } : null;
}

/** A number that places a date or a numbered period in time; null for anything else. */
function momentOf(cell, column) {
  if (typeof cell === "object") return null; // a list would pass for the text of its items
  if (PERIOD.test(column) && /^\d{1,4}$/.test(cell)) return Number(cell);
  const moment = DATE.test(cell) ? Date.parse(cell.replace(" ", "T")) : NaN;
  return Number.isNaN(moment) ? null : moment;
}

const areDistinct = (items) => new Set(items).size === items.length;
