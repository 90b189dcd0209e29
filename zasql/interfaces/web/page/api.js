// The calls to the service. The token lasts as long as the tab.

export const keepToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => Boolean(sessionStorage.getItem("token"));

export const call = async (path, body) => (await request(path, body)).json();

export const download = async (path, body) => (await request(path, body)).blob();

/** Hands each step to `onStep`, and returns the last event. Aborting `signal` stops the work. */
export async function follow(path, body, onStep, signal) {
  const response = await request(path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  while (true) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw new Error("The connection to the service was lost.");
    const lines = (unread + value).split("\n");
    unread = lines.pop();
    for (const line of lines.filter((it) => it.startsWith("data:"))) {
      const event = JSON.parse(line.slice("data:".length));
      if (event.event === "error") throw new Error(event.message);
      if (event.event !== "step") return event;
      onStep(event.text);
    }
  }
}

async function request(path, body, signal) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: {
      Authorization: `Bearer ${sessionStorage.getItem("token")}`,
      "Content-Type": "application/json",
    },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error("The service cannot be reached.");
  });
  if (response.ok) return response;
  // A proxy in between may fail in a format of its own.
  const { message = `The service answered with status ${response.status}.` } = await response
    .json()
    .catch(() => ({}));
  if (response.status !== 401) throw new Error(message);
  const refusal = new Error("That token is not valid, or no longer.");
  dispatchEvent(new CustomEvent("signedout", { detail: refusal }));
  throw refusal;
}
