// Small helpers for the document. Users' words only ever go in as text nodes.

export const $ = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export const press = (button, on) => button.setAttribute("aria-pressed", on);
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const clamp = (n, least, most) => Math.max(least, Math.min(n, most));

/** Shows a message in its place, or hides the place if there is none. */
export function say(id, text = "") {
  $(id).textContent = text;
  $(id).hidden = !text;
}

/** For a screen reader. */
export const speak = (text) => ($("spoken").textContent = text);

/** Shows `label` in NAME-busy while `work` runs, and any failure in NAME-error. */
export async function busy(name, label, work) {
  const place = $(`${name}-busy`);
  const run = (place.run = Symbol());
  say(`${name}-error`);
  say(place.id, label);
  try {
    return await work();
  } catch (error) {
    if (place.run === run && error.name !== "AbortError") say(`${name}-error`, error.message);
  } finally {
    if (place.run === run) say(place.id);
  }
}

export function download(name, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function fillSelect(select, names, chosen) {
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

/** The values of a form's named controls. */
export function valuesOf(form) {
  const named = [...form.elements].filter((control) => control.name);
  return Object.fromEntries(named.map((own) => [own.name, own.type === "checkbox" ? own.checked : own.value]));
}
