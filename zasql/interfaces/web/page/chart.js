// Bars for categories and lines for time. Both start at zero; the table has the exact values.

import { fill, html, svg } from "./dom.js";
import { fit } from "./fit.js";
import { cellText } from "./table.js";

const MOST_DOTS = 60;
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const percent = (share) => `${100 * share}%`;

/** Null where no chart fits. */
export function chart(result) {
  const plan = fit(result);
  if (!plan) return null;
  const { columns, rows } = result;
  const plot = html("div", { role: "img" });
  const draw = (at) => {
    plot.ariaLabel = `${plan.lines ? "Line" : "Bar"} chart of ${columns[at]}. The table has the values.`;
    fill(plot, plan.lines ? lines(plan.lines, at) : bars(plan.bars, rows, at));
  };
  const chosen = plan.measures.at(-1);
  draw(chosen);
  const choice = html(
    "select",
    { "aria-label": "Column to chart", onchange: (event) => draw(Number(event.target.value)) },
    plan.measures.map((at) => html("option", { value: at, selected: at === chosen }, columns[at])),
  );
  const caption = html("figcaption", {}, plan.measures.length > 1 ? choice : columns[chosen]);
  return html("figure.chart", {}, caption, plot);
}

function bars(labels, rows, at) {
  const amounts = rows.map((row) => Number(row[at]));
  const share = scale(Math.min(0, ...amounts), Math.max(0, ...amounts));
  const bar = (amount, index) => {
    const cell = rows[index][at];
    const [from, to] = [Math.min(0, amount), Math.max(0, amount)].map(share);
    const shape = { x: percent(from), width: percent(to - from), height: "100%", rx: 3 };
    return [
      html("span.label", { title: labels[index] }, labels[index]),
      svg("svg.series-0", {}, svg("rect", shape, svg("title", {}, cellText(cell)))),
      html("span.muted", {}, cell === null ? "NULL" : short.format(amount)),
    ];
  };
  return html("div.bars", {}, amounts.flatMap(bar));
}

function lines(courses, at) {
  const points = [...courses.values()].flat().sort((a, b) => a.moment - b.moment);
  const amount = (point) => Number(point.row[at]);
  const marks = roundMarks(Math.min(0, ...points.map(amount)), Math.max(0, ...points.map(amount)));
  const across = scale(points[0].moment, points.at(-1).moment);
  const down = scale(marks.at(-1), marks[0]);
  const place = (point) => [across(point.moment), down(amount(point))].map(percent);

  const gridLine = (mark) => {
    const y = percent(down(mark));
    return [
      svg("line.grid", { x2: "100%", y1: y, y2: y }),
      svg("text", { x: -8, y, dy: 4, "text-anchor": "end" }, short.format(mark)),
    ];
  };
  const date = (point, anchor) =>
    svg("text", { x: place(point)[0], y: "100%", dy: 20, "text-anchor": anchor }, point.label);
  const course = (line, index) => svg(`g.series-${index}`, {}, line.flatMap(segment));
  const segment = (point, index, line) => {
    if (point.row[at] === null) return []; // a gap, which is not a zero
    const next = line[index + 1]?.row[at] == null ? point : line[index + 1];
    const [[x1, y1], [x2, y2]] = [place(point), place(next)];
    const title = svg("title", {}, `${point.label}: ${cellText(point.row[at])}`);
    const dot = svg("circle", { cx: x1, cy: y1, r: line.length > MOST_DOTS ? 1 : 3 }, title);
    return [svg("line", { x1, y1, x2, y2 }), dot];
  };
  const key = (name, index) => html(`li.series-${index}`, {}, html("span", {}, name));
  const dates = [date(points[0], "start"), date(points.at(-1), "end")];
  return [
    svg("svg.lines", {}, marks.flatMap(gridLine), dates, [...courses.values()].map(course)),
    courses.size > 1 && html("ul.legend", {}, [...courses.keys()].map(key)),
  ];
}

const scale = (from, to) => (value) => (value - from) / (to - from || 1);

/** About five round numbers that span `low` to `high`. */
function roundMarks(low, high) {
  const rough = (high - low || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 2.5, 5, 10].find((it) => it * power >= rough);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}
