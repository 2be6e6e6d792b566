// Shows the open document's two languages, lets the user change them, and checks them against its text.

import { byId, clearMessage, isSameJson, showMessage } from "../dom.js";
import * as server from "../server.js";
import { changeDescription } from "./changes.js";
import { languageOf, listen, opened } from "./current.js";
import { SIDE_NAMES, textsOf } from "./rows.js";

const N_SAMPLE_PAIRS = 60; // A judgement: enough to tell a language.
const MAX_SAMPLE_CHARACTERS = 1000;
const inputs = SIDE_NAMES.map((name) => byId(`${name}-language`));
let pendingRequest = new AbortController();
let latestChange = Promise.resolve();

/** Returns a promise of the server's { langs, names, problems } for these tags and the open document's text. */
export function checkLanguages(tags, signal) {
  const stride = Math.ceil(opened.pairs.length / N_SAMPLE_PAIRS);
  const pairs = opened.pairs
    .filter((pair) => pair.index % stride === 0)
    .map((pair) => textsOf(pair.row).map((text) => text.slice(0, MAX_SAMPLE_CHARACTERS).toWellFormed()))
    .map(([source, target]) => ({ source, target }));
  return server.post("page/languages", { langs: tags.map((tag) => tag?.trim() ?? ""), pairs }, signal);
}

/** Gives the open document these languages, as an undoable change. A tag that names none is refused. */
export function setLanguages(tags) {
  latestChange = latestChange.then(() => changeLanguages(tags)); // Typing both gives two changes, which must not cross.
  return latestChange;
}

/** Has the server check the tags, and stores them if they are new. */
async function changeLanguages(tags) {
  const { id } = opened;
  try {
    const { langs } = await checkLanguages(tags);
    if (id !== opened.id) return;
    if (isSameJson(langs, opened.description.langs)) await showLanguages();
    else await changeDescription(`set the languages to ${langs.join(" and ")}`, "langs", langs);
  } catch (error) {
    pendingRequest.abort();
    inputs.forEach((input, side) => {
      input.value = languageOf(side) ?? "";
    });
    showMessage("language-error", error.message);
  }
}

/** Shows the open document's languages, and says if its text is in others. */
async function showLanguages() {
  pendingRequest.abort();
  pendingRequest = new AbortController();
  clearMessage("language-error");
  SIDE_NAMES.forEach((name, side) => {
    const isBeingTyped = inputs[side] === document.activeElement && inputs[side].isTouched;
    if (!isBeingTyped) inputs[side].value = languageOf(side) ?? "";
    byId(`${name}-heading`).textContent = languageOf(side) ?? "Language not known";
  });
  if (!opened.id) return;
  const answer = await checkLanguages(opened.description.langs, pendingRequest.signal).catch(() => null);
  if (!answer) return;
  SIDE_NAMES.forEach((name, side) => {
    if (answer.names[side])
      byId(`${name}-heading`).textContent = `${answer.names[side]} (${languageOf(side)})`;
  });
  showMessage("language-error", answer.problems.join("\n"));
}

for (const input of inputs) {
  input.oninput = () => {
    input.isTouched = true;
  };
  input.onchange = () => {
    input.isTouched = false;
    setLanguages(inputs.map(({ value }) => value));
  };
}
listen(["document", "description"], showLanguages);
