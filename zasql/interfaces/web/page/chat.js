// The conversation: past turns, the question being answered, and the box to type in.

import { answerCard } from "./answer.js";
import { call, follow } from "./api.js";
import { announce, button, byId, fill, html } from "./dom.js";

const box = byId("question");
let thread = null;
let underWay = null;

/** For when another caller signs in, to whom the same id means another thread. */
export function forgetThread() {
  thread = null;
}

export async function openThread(id) {
  box.focus();
  if (id === thread) return;
  underWay?.abort();
  thread = id;
  fill(byId("turns"));
  try {
    const { turns } = await call(`threads/${encodeURIComponent(id)}`);
    if (id !== thread) return;
    const shown = turns.map((it) => turn(it.said, answered(it.said, recall(it), id)));
    byId("turns").prepend(...shown);
    shown.at(-1)?.scrollIntoView();
  } catch (error) {
    const retry = button("Try again", () => location.reload());
    fill(byId("turns"), html("div.card.notice.failed", { role: "alert" }, error.message, retry));
  }
}

async function ask(question) {
  if (underWay) return;
  const step = html("span", {}, "Sending the question");
  const reply = html("div.working", {}, html("span.spinner"), step);
  const shown = turn(question, reply);
  byId("turns").append(shown);
  shown.scrollIntoView();
  const { signal } = setUnderWay(new AbortController());
  try {
    const onStep = (text) => announce((step.textContent = text));
    const { answer } = await follow("ask/stream", { question, thread }, onStep, signal);
    remember(answer);
    reply.replaceWith(...answered(question, answer, answer.thread));
    announce(answer.message || `Answered. ${answer.summary}`);
  } catch (error) {
    const message = signal.aborted ? "Stopped." : error.message;
    const retry = button("Try again", () => {
      if (!underWay) shown.remove();
      ask(question);
    });
    reply.replaceWith(
      html(`div.card.notice${signal.aborted ? "" : ".failed"}`, {}, message, retry),
    );
    announce(message);
  }
  setUnderWay(null);
  shown.scrollIntoView();
}

const turn = (said, reply) => html("article.turn", {}, html("h2", { dir: "auto" }, said), reply);

function answered(said, answer, id) {
  const card = answerCard(answer, id);
  if (!answer.question || answer.question === said) return [card];
  return [html("p.understood", {}, `Understood as: ${answer.question}`), card];
}

function setUnderWay(controller) {
  if (byId("composer").contains(document.activeElement)) box.focus();
  byId("send").hidden = Boolean(controller);
  byId("stop").hidden = !controller;
  return (underWay = controller);
}

// The service keeps a turn's query but not its rows. This tab keeps those, while it has room.
function remember(answer) {
  try {
    sessionStorage.setItem(answer.id, JSON.stringify(answer));
  } catch {
    // The turn will offer to run its query again.
  }
}

function recall({ answer_id: id, status, sql, message }) {
  return JSON.parse(sessionStorage.getItem(id)) ?? { id, status, sql, message };
}

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const question = box.value.trim();
  if (!question || underWay) return;
  box.value = "";
  ask(question);
};
box.onkeydown = (event) => {
  if (event.key === "Escape") underWay?.abort();
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    byId("composer").requestSubmit();
  }
};
byId("stop").onclick = () => underWay?.abort();
