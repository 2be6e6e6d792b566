// Keeps a glossary with the open document, and gives it to the server whenever that needs it.

import { changeDescription } from "../document/changes.js";
import { listen, opened } from "../document/current.js";
import { fingerprintsOf } from "../document/shelf.js";
import { byId, formatCount, notify, onFilesChosen, runWithStatus } from "../dom.js";
import * as server from "../server.js";

const UNKNOWN_GLOSSARY_STATUS = 409;
const digestsByDescription = new WeakMap(); // The server knows a glossary that it has read by its digest.

/** Has the server read a glossary for a document, and returns a promise of { digest, n_terms, warnings }. */
function uploadGlossary(file, { langs }) {
  return server.upload(
    "page/glossary",
    { glossary: file },
    { langs: langs.every(Boolean) ? langs.join() : "" },
  );
}

/** Sends a request with the open document's languages and glossary. If the server has forgotten that, it is sent again. */
export async function postWithGlossary(path, body, signal) {
  const { description } = opened;
  const post = (glossary) => server.post(path, { ...body, langs: description.langs, glossary }, signal);
  if (!description.glossary) return post(null);
  if (digestsByDescription.has(description)) {
    try {
      return await post(digestsByDescription.get(description));
    } catch (error) {
      if (error.status !== UNKNOWN_GLOSSARY_STATUS) throw error;
    }
  }
  const { digest } = await uploadGlossary(description.glossary.file, description);
  digestsByDescription.set(description, digest);
  return post(digest);
}

/** Makes a chosen file the open document's glossary, if the server can read it. */
async function addGlossary(chosenFile) {
  const { id, description } = opened;
  const files = await server.copyIntoMemory({ glossary: chosenFile });
  const { n_terms: nTerms, warnings } = await uploadGlossary(files.glossary, description);
  const glossary = { file: files.glossary, fingerprints: await fingerprintsOf(files) };
  if (id !== opened.id) return;
  await changeDescription(`added the glossary ${chosenFile.name}`, "glossary", glossary);
  notify([`The pairs are being reviewed against ${formatCount(nTerms, "term")}.`, ...warnings].join("\n"));
}

/** Shows the name of the open document's glossary on the button that removes it, or else the button that adds one. */
function showGlossary() {
  const glossary = opened.description?.glossary;
  byId("add-glossary").hidden = Boolean(glossary);
  byId("remove-glossary").hidden = !glossary;
  byId("remove-glossary").textContent = `Remove ${glossary?.file.name}`;
}

onFilesChosen(byId("glossary"), ([file]) =>
  runWithStatus("open", `Reading ${file.name}…`, () => addGlossary(file)),
);
byId("remove-glossary").onclick = () => changeDescription("removed the glossary", "glossary", undefined);
listen(["document", "description"], showGlossary);
