// Rule review: drafts with their evidence, the rulebook, and the button that starts learning.

import { call, follow } from "./api.js";
import { attempt, button, byId, fill, html, problemLine, several } from "./dom.js";

const status = byId("learning");
let underWay = null;

export async function openRules() {
  byId("rules-title").focus();
  try {
    const { drafts, rules } = await call("rules");
    fill(
      byId("drafts"),
      drafts.length ? drafts.map(draftCard) : html("p.empty", {}, "No draft is waiting."),
    );
    showRulebook(rules);
  } catch (error) {
    say(error.message, "problem");
  }
}

function showRulebook(rules) {
  const item = ({ id, text, enabled }) =>
    html(
      "li.card",
      {},
      html("p", { dir: "auto" }, text),
      html("span.badge", {}, enabled ? id : `${id}, off`),
    );
  fill(byId("rulebook"), rules.length ? rules.map(item) : html("li.empty", {}, "No rule yet."));
}

function draftCard(draft) {
  const wording = html("textarea", { dir: "auto" }, draft.text);
  const problem = problemLine();
  const decide = (action) =>
    attempt(card, problem, async () => {
      const text = wording.value.trim() === draft.text ? "" : wording.value;
      if (action === "accept" && !wording.value.trim()) throw new Error("The rule is empty.");
      const { rules } = await call(`rules/${encodeURIComponent(draft.id)}`, { action, text });
      showRulebook(rules);
      // Only this card goes, so that edits to the other drafts stay.
      const outcome = `${action === "accept" ? "Accepted" : "Rejected"}: ${wording.value}`;
      const receipt = html("p.empty", { tabindex: -1 }, outcome);
      card.replaceWith(receipt);
      receipt.focus();
    });
  const card = html(
    "article.card.draft",
    {},
    html("label", {}, "Draft rule, which you may edit", wording),
    html(
      "ul.remarks",
      {},
      html(draft.passed ? "li" : "li.warning", {}, `Trial ${draft.trial}.`),
      draft.warnings.map((it) => html("li.warning", {}, it)),
    ),
    html(
      "details",
      {},
      html("summary", {}, `From ${several(draft.case_count, "case")} of: ${draft.topic}`),
      draft.cases.map(evidence),
    ),
    html(
      "div.actions",
      {},
      button("Accept", () => decide("accept"), "button.primary"),
      button("Reject", () => decide("reject")),
    ),
    problem,
  );
  return card;
}

function evidence({ question, sql, comment, right_sql }) {
  const part = (name, selector, text) => text && [html("dt", {}, name), html(selector, {}, text)];
  return html(
    "dl",
    {},
    part("Asked", "dd", question),
    part("Answered", "dd.sql", sql),
    part("Comment", "dd", comment),
    part("Correction", "dd.sql", right_sql),
  );
}

function say(text, kind = "muted") {
  status.className = kind;
  status.textContent = text;
}

byId("learn").onclick = async ({ target }) => {
  if (underWay) return underWay.abort();
  const { signal } = (underWay = new AbortController());
  const label = target.textContent;
  target.textContent = "Stop learning";
  say("Starting");
  try {
    const { failures, drafts } = await follow("learn", {}, say, signal);
    say(
      `Studied ${several(failures, "failure")}. Waiting for review: ${several(drafts, "draft")}.`,
    );
  } catch (error) {
    if (signal.aborted) say("Stopped. Learning will carry on from here next time.");
    else say(error.message, "problem");
  }
  underWay = null;
  target.textContent = label;
  await openRules();
};
