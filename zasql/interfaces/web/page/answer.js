// One answer: its result, what is said about it, its query, and the results that lost the vote.

import { call, download } from "./api.js";
import { chart } from "./chart.js";
import { announce, attempt, button, fill, html, problemLine, several } from "./dom.js";
import { feedback } from "./feedback.js";
import { table } from "./table.js";

const NOTICES = {
  needs_clarification: "A question for you",
  unanswerable: "The data cannot answer this",
  failed: "No query ran",
};
const AGREEMENTS = {
  unanimous: "All agree",
  majority: "Most agree",
  split: "Disputed",
  single: "Unconfirmed",
};

export function answerCard(answer, thread) {
  let shown = answer; // or what the query gave once it was edited
  const result = html("div.result", { tabindex: -1 });
  const problem = problemLine();
  const editor = html("textarea.sql", { "aria-label": "SQL", spellcheck: "false" }, answer.sql);
  const runButton = button("Run", () => run(editor.value));
  const undoButton = button("Undo my edits", () => {
    editor.value = answer.sql;
    show(answer);
    editor.focus();
  });

  function show(next) {
    shown = next;
    const isEdited = shown.sql !== answer.sql;
    undoButton.hidden = !isEdited;
    const isForgotten = shown.status === "answered" && shown.sql && !shown.columns;
    fill(
      result,
      shown.message && notice(shown),
      isForgotten &&
        html("div.notice", {}, "The rows are not kept.", button("Run the query again", rerun)),
      shown.columns?.length && [summary(shown, isEdited, exportButton()), figures(shown)],
      shown.remarks?.length && html("ul.remarks", {}, shown.remarks.map(remark)),
    );
  }

  function run(sql) {
    editor.value = sql;
    return attempt(runButton, problem, async () => {
      const ran = await call("check", { sql });
      if (ran.status === "failed") throw new Error(ran.message);
      editor.value = ran.sql;
      show(ran);
      announce(ran.summary);
      result.scrollIntoView({ block: "nearest" });
    });
  }

  const rerun = () => run(answer.sql).then(() => result.focus());

  function exportButton() {
    const control = button("Export CSV", () => attempt(control, problem, () => save(shown.sql)));
    return control;
  }

  editor.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) runButton.click();
  };
  show(answer);
  const correction = () => (undoButton.hidden ? "" : shown.sql);
  return html(
    "div.card.answer",
    {},
    result,
    answer.sql &&
      html(
        "details",
        { open: "" },
        html("summary", {}, "Query"),
        html("div.editor", {}, editor, html("div.actions", {}, runButton, undoButton)),
        problem,
      ),
    answer.alternatives?.length && alternatives(answer.alternatives, run),
    (answer.sql || answer.status === "unanswerable") && feedback(answer, thread, correction),
  );
}

function notice({ status, message }) {
  const title = NOTICES[status];
  const text = html("p", { dir: "auto" }, title && html("strong", {}, title), message);
  return html(`div.notice.${status}`, {}, text);
}

function summary(answer, isEdited, ...controls) {
  const standing = isEdited ? "Edited by you" : AGREEMENTS[answer.agreement];
  return html(
    "div.summary",
    {},
    standing && html(`span.badge.${answer.agreement}`, {}, standing),
    html(answer.truncated ? "span.warning" : "span.muted", {}, answer.summary),
    ...controls,
  );
}

function figures(answer) {
  if (!answer.rows.length) return null;
  return html("div.figures", {}, chart(answer), table(answer, "Result"));
}

const remark = ({ text, warning }) => html(warning ? "li.warning" : "li", {}, text);

function alternatives(rivals, run) {
  const rival = (it) =>
    html(
      "div.rival",
      {},
      html(
        "div.summary",
        {},
        html("span.badge", {}, several(it.votes, "vote")),
        html("span.muted", {}, it.rows.length ? "Its first rows" : "No rows matched."),
        button("Use this query", () => run(it.sql)),
      ),
      it.rows.length && table(it, "Competing result"),
      html("pre.sql", {}, it.sql),
    );
  const title = html("summary", {}, several(rivals.length, "competing result"));
  return html("details", {}, title, rivals.map(rival));
}

async function save(sql) {
  // The byte-order mark tells spreadsheets that the file is UTF-8.
  const file = new Blob(["\ufeff", await download("export", { sql })], { type: "text/csv" });
  const link = html("a", { href: URL.createObjectURL(file), download: "result.csv" });
  link.click();
  URL.revokeObjectURL(link.href);
}
