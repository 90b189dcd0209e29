// The right and wrong buttons, and the comment that goes with "wrong".

import { call } from "./api.js";
import { attempt, button, html, problemLine } from "./dom.js";

/** `correction` returns the query as the user has edited it, or nothing. */
export function feedback(answer, thread, correction) {
  const prompt = html("span.muted", { role: "status" }, "Was this answer right?");
  const problem = problemLine();
  const comment = html("textarea", {
    dir: "auto",
    placeholder: "Such as: revenue leaves out refunds",
  });
  const corrected = html("input", { type: "checkbox", checked: "" });
  const offer = html("label.check", {}, corrected, "My edited query is the right one");
  // With an edited query on show, it is that one which is being called right.
  const right = button("Right", () => send(right, { right: !correction(), sql: correction() }));
  const wrong = button("Wrong", () => {
    setOpen(form.hidden);
    comment.focus();
  });
  const form = html(
    "form",
    { onsubmit },
    html("label", {}, "What was wrong?", comment),
    offer,
    html("button.primary", {}, "Send feedback"),
  );
  form.addEventListener("focusin", () => (offer.hidden = !correction()));

  function setOpen(isOpen) {
    form.hidden = !isOpen;
    wrong.ariaExpanded = isOpen;
  }

  function onsubmit(event) {
    event.preventDefault();
    send(wrong, {
      right: false,
      comment: comment.value,
      sql: corrected.checked ? correction() : "",
    });
  }

  function send(control, verdict) {
    return attempt(control, problem, async () => {
      await call("feedback", { thread, answer_id: answer.id, ...verdict });
      for (const it of [right, wrong]) it.classList.toggle("chosen", it === control);
      const recorded = verdict.right
        ? "right"
        : verdict.sql
          ? "wrong, with your query as the right one"
          : "wrong";
      prompt.textContent = `Recorded as ${recorded}. Thank you.`;
      setOpen(false);
      control.focus();
    });
  }

  setOpen(false);
  const cost =
    answer.model && html("span.cost", {}, `${answer.model} · ${answer.seconds.toFixed(1)} s`);
  return html(
    "div.feedback",
    {},
    html("div.actions", {}, prompt, right, wrong, cost),
    form,
    problem,
  );
}
