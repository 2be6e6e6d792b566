// Adds a pair that the user types to the document of typed pairs.

import { directionOf } from "../direction.js";
import { byId, clearMessage, runWithStatus, togglePanel } from "../dom.js";
import * as server from "../server.js";
import { loadWork } from "../storage/documents.js";
import { focusView, revealView } from "../views.js";
import { appendRow } from "./changes.js";
import { listen, openDocument, opened } from "./current.js";
import { changeShelf } from "./shelf.js";

const TYPED_PAIRS = "Typed pairs"; // This is both the name and the id of their document.
const SPACED_PUNCTUATION = / [.,]( |$)/;

/** Adds a pair to the typed pairs, and shows it. */
async function addTypedPair(source, target) {
  const text = new File([JSON.stringify({ source, target })], "the pair.jsonl");
  const words = SPACED_PUNCTUATION.test(source) ? "split" : "raw";
  const { pairs: rows } = await server.upload("page/open", { text }, { words }).catch((error) => {
    throw new Error(error.message.replace("the pair.jsonl, pair 1: ", ""));
  });
  if ((await loadWork(TYPED_PAIRS)).description) {
    if (opened.id !== TYPED_PAIRS) await openDocument(TYPED_PAIRS);
    await appendRow("typed a pair", rows[0]);
    return;
  }
  const description = { id: TYPED_PAIRS, name: TYPED_PAIRS, kind: "typed", raw: true, langs: [null, null] };
  const contents = { rows: JSON.stringify(rows), files: {} };
  await changeShelf("typed a pair", { added: [{ description, contents, changes: [] }] });
}

byId("show-typing").onclick = () => togglePanel("typing");
byId("typing").onsubmit = async (event) => {
  event.preventDefault();
  if (!byId("typing-busy").hidden) return;
  await runWithStatus("typing", "Aligning…", () => addTypedPair(byId("source").value, byId("target").value));
  if (!byId("typing-error").hidden) return;
  focusView();
  revealView();
};
for (const textArea of [byId("source"), byId("target")]) {
  textArea.oninput = () => {
    textArea.dir = directionOf(textArea.value);
    clearMessage("typing-error");
  };
}
listen(["document"], () => opened.id === TYPED_PAIRS || togglePanel("typing", !opened.id));
