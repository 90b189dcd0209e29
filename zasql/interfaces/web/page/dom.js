// Elements are built here and nowhere else. Text only ever becomes a text node, never markup.

export const byId = (id) => document.getElementById(id);

/** `html("p.note", { title: "Why" }, "Text")`. Children and attributes that are false are left out. */
export const html = builder("http://www.w3.org/1999/xhtml");
export const svg = builder("http://www.w3.org/2000/svg");

function builder(namespace) {
  return (selector, attributes = {}, ...children) => {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElementNS(namespace, tag);
    if (classes.length) element.classList.add(...classes);
    for (const [name, value] of Object.entries(attributes)) {
      if (typeof value === "function") element[name] = value;
      else if (value !== false) element.setAttribute(name, value);
    }
    return fill(element, ...children);
  };
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, onclick, selector = "button") =>
  html(selector, { type: "button", onclick }, label);

export const problemLine = () => html("p.problem", { role: "alert" });

/** Runs `work` unless `control` is busy already, and puts any failure into `problem`. */
export async function attempt(control, problem, work) {
  if (control.ariaDisabled) return;
  // Not `disabled`, which would take the keyboard's focus away.
  control.ariaDisabled = "true";
  problem.textContent = "";
  try {
    await work();
  } catch (error) {
    problem.textContent = error.message;
  } finally {
    control.ariaDisabled = null;
  }
}

/** Has a screen reader say `text`. */
export function announce(text) {
  byId("announcer").textContent = text;
}

export const several = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
