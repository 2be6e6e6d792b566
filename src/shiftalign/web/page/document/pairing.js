// Pairs the sentences of a document and its translation, and opens the result.

import { byId, clearMessage, formValues, runWithStatus, togglePanel } from "../dom.js";
import * as server from "../server.js";
import { newId } from "../storage/documents.js";
import { focusView, revealView, showView } from "../views.js";
import { listen, openDocument } from "./current.js";
import { setLanguages } from "./languages.js";
import { showNotes } from "./notes.js";
import { changeShelf, documentsOfFiles, fingerprintsOf, nameForFiles } from "./shelf.js";

const form = byId("pairing");
const FILE_INPUTS = { text: byId("document"), translation: byId("translated") };
let pendingRequest = new AbortController();

/** Opens the document that these files already have, and returns a promise of whether there was one. */
async function returnToDocument(fingerprints, { langs, lines, encoding }) {
  const candidates = await documentsOfFiles("paired", fingerprints);
  const existing = candidates.find(
    ({ options }) => options.lines === lines && (!encoding || options.encoding === encoding),
  );
  if (!existing) return false;
  showView("sentences");
  await openDocument(existing.id);
  showNotes([
    "These two were paired already, so here they are with your work on them. Close them to start afresh.",
  ]);
  if (langs) await setLanguages(langs.split(","));
  return true;
}

/** Has the server pair the two documents in the form, and then stores and shows the result. */
async function pairChosenDocuments(signal) {
  const options = formValues(form);
  const chosenFiles = { text: FILE_INPUTS.text.files[0], translation: FILE_INPUTS.translation.files[0] };
  const files = await server.copyIntoMemory(chosenFiles).catch((error) => {
    FILE_INPUTS[error.role].value = ""; // Otherwise the browser would ignore the choice of the same file.
    throw error;
  });
  const fingerprints = await fingerprintsOf(files);
  if (!(await returnToDocument(fingerprints, options))) {
    const answer = await server.upload("page/pair", files, options, signal);
    const { pairs: rows, langs, warnings } = answer;
    const formatted = [answer.formatted, answer.translation_formatted];
    const name = await nameForFiles(files);
    const description = {
      id: newId(),
      name,
      kind: "paired",
      raw: true,
      langs,
      options,
      fingerprints,
      formatted,
      warnings,
    };
    const contents = { rows: JSON.stringify(rows), files };
    showView("sentences");
    await changeShelf(`paired ${name}`, { added: [{ description, contents, changes: [] }] });
  }
  form.reset(); // These options belong to these documents, and not to the next two.
  togglePanel("pairing", false);
  focusView();
  revealView();
}

byId("show-pairing").onclick = () => {
  togglePanel("pairing");
  togglePanel("typing", false);
};
form.onchange = () => clearMessage("pairing-error");
form.onsubmit = async (event) => {
  event.preventDefault();
  pendingRequest.abort();
  pendingRequest = new AbortController();
  const { signal } = pendingRequest;
  byId("stop").hidden = false;
  await runWithStatus("pairing", "Pairing… A thousand sentences take about half a minute.", () =>
    pairChosenDocuments(signal),
  );
  if (signal === pendingRequest.signal) byId("stop").hidden = true;
};
byId("stop").onclick = () => pendingRequest.abort();
listen(["document"], () => clearMessage("pairing-error"));
