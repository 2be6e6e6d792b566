// Small helpers for the document. A user's text only ever goes into it as text nodes.

const NUMBER_FORMAT = new Intl.NumberFormat("en");
const DOWNLOAD_LIFETIME_MS = 60_000; // A judgement: time enough for the browser to save the file.

/** Returns the element that has this id. */
export function byId(id) {
  return document.getElementById(id);
}

/** Creates an element with these properties and children. */
export function element(tagName, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tagName), properties);
  node.append(...children);
  return node;
}

/** Marks a toggle button as pressed or not pressed. */
export function setPressed(button, isPressed) {
  const value = String(isPressed);
  if (button.ariaPressed !== value) button.ariaPressed = value;
}

/** Formats a number with commas between its thousands. */
export function formatNumber(number) {
  return NUMBER_FORMAT.format(number);
}

/** Formats a count with its noun, such as "1 pair" or "1,200 pairs". */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Returns the value nearest to `number` between `min` and `max`. If they cross, `min` wins. */
export function clamp(number, min, max) {
  return Math.max(min, Math.min(number, max));
}

/** Returns true if two values have the same JSON form. */
export function isSameJson(first, second) {
  return JSON.stringify(first) === JSON.stringify(second);
}

/** Returns true on a device whose main pointer cannot hover, such as a phone. */
export function isTouchDevice() {
  return matchMedia("(hover: none)").matches;
}

/** Shows a message in the element with this id, or hides the element if the message is empty. */
export function showMessage(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

/** Empties and hides the message element with this id. */
export function clearMessage(id) {
  showMessage(id, "");
}

/** Has a screen reader say this text. */
export function announce(text) {
  byId("spoken").textContent = text;
}

/** Shows a note under the page's header, until the user next presses a key or a button. */
export function notify(text) {
  showMessage("page-note", text);
}

/** Shows or hides the panel with this id. By default it does the opposite of what the panel is now. */
export function togglePanel(id, isShown = byId(id).hidden) {
  byId(id).hidden = !isShown;
  byId(`show-${id}`).ariaExpanded = isShown;
}

/** Returns true if the middle of an element can be seen, and is neither scrolled away nor covered. */
export function isInSight(node, scroller) {
  const { left, top, width, height } = node.getBoundingClientRect();
  const topmost = document.elementFromPoint(left + width / 2, top + height / 2);
  return scroller.contains(topmost) && (topmost.contains(node) || node.contains(topmost));
}

/** Returns true if an event comes from a key that is held down, or is the second click of a double click. */
export function isRepeated(event) {
  return Boolean(event.repeat) || event.detail > 1;
}

/**
 * Runs `work`, showing `label` in the element AREA-busy meanwhile and any failure in AREA-error.
 * If several runs overlap in one area, only the latest one updates those elements.
 */
export async function runWithStatus(area, label, work) {
  const status = byId(`${area}-busy`);
  const thisRun = Symbol();
  status.latestRun = thisRun;
  clearMessage(`${area}-error`);
  showMessage(status.id, label);
  try {
    await work();
  } catch (error) {
    if (status.latestRun === thisRun && error.name !== "AbortError")
      showMessage(`${area}-error`, error.message);
  } finally {
    if (status.latestRun === thisRun) clearMessage(status.id);
  }
}

/** Has the browser download a file that is made of these strings or blobs. */
export function download(fileName, parts) {
  const href = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  element("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_LIFETIME_MS);
}

/** Returns an object with the value of each named control of a form. */
export function formValues(form) {
  const values = {};
  for (const control of form.elements) {
    if (control.name) values[control.name] = control.type === "checkbox" ? control.checked : control.value;
  }
  return values;
}

/** Gives each named control of a form its value from an object, or else its default. */
export function fillForm(form, values = {}) {
  form.reset();
  for (const control of form.elements) {
    if (control.name in values)
      control[control.type === "checkbox" ? "checked" : "value"] = values[control.name];
  }
}

/** Calls `listener` with the files that the user chooses in a file input, which is then emptied. */
export function onFilesChosen(input, listener) {
  input.onchange = async () => {
    try {
      if (input.files.length) await listener([...input.files]);
    } finally {
      input.value = ""; // Otherwise choosing the same file again would fire no event.
    }
  };
}

/** Returns the bytes that a base64 text stands for. */
export function bytesFromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}
