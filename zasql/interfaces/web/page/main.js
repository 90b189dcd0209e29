// Signing in, and which view shows. The address's fragment holds the thread and the view.

import { call, hasToken, keepToken } from "./api.js";
import { forgetThread, openThread } from "./chat.js";
import { byId, fill, html } from "./dom.js";
import { openRules } from "./rules.js";

let session = null;

async function route() {
  const place = new URLSearchParams(location.hash.slice(1));
  if (place.has("token")) {
    keepToken(place.get("token"));
    place.delete("token");
    session = null;
  }
  if (!place.has("thread")) place.set("thread", newId());
  history.replaceState(null, "", `#${place}`);
  if (!hasToken()) return askForToken();
  try {
    session ??= introduce(await call("session"));
  } catch (error) {
    return askForToken(error);
  }
  const thread = place.get("thread");
  byId("to-chat").hash = new URLSearchParams({ thread });
  byId("to-rules").hash = new URLSearchParams({ thread, view: "rules" });
  const reviewing = session.is_reviewer && place.get("view") === "rules";
  show(reviewing ? "rules" : "chat");
  await (reviewing ? openRules() : openThread(thread));
}

function introduce(session) {
  forgetThread();
  document.title = `${session.database} · zasql`;
  byId("database").textContent = session.database;
  byId("to-chat").hidden = byId("to-rules").hidden = !session.is_reviewer;
  const unlisted = session.table_count - session.tables.length;
  fill(
    byId("tables"),
    session.tables.map((name) => html("li", {}, name)),
    unlisted && html("li", {}, `and ${unlisted} more`),
  );
  return session;
}

function askForToken(error) {
  session = null;
  show("sign-in");
  byId("sign-in-problem").textContent = error?.message ?? "";
  byId("token").focus();
}

function show(view) {
  for (const id of ["sign-in", "chat", "rules"]) byId(id).hidden = id !== view;
  for (const id of ["chat", "rules"]) byId(`to-${id}`).ariaCurrent = id === view ? "page" : null;
  byId("views").hidden = view === "sign-in";
}

// `randomUUID` is missing where a page comes over plain HTTP from another machine.
const newId = () =>
  [...crypto.getRandomValues(new Uint32Array(3))].map((it) => it.toString(36)).join("");

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  keepToken(byId("token").value.trim());
  event.target.reset();
  route();
};
byId("new-thread").onclick = () => {
  location.hash = `thread=${newId()}`;
};
addEventListener("signedout", (event) => askForToken(event.detail));
addEventListener("hashchange", route);
route();
