// Saves all of this browser's work to one file, and adds such a file's work to this browser's.
//
// The file is JSONL. Its first line has the storage version and the number of lines after it.
// Each of those is a { correction } or a { document }, whose files are { name, base64 }.

import { showNotes } from "../document/notes.js";
import { changeShelf, numberedIfTaken } from "../document/shelf.js";
import { byId, bytesFromBase64, download, formatCount, isSameJson, runWithStatus } from "../dom.js";
import { showView } from "../views.js";
import { areSameLinks, linksFromRecord } from "../words/links.js";
import * as corrections from "./corrections.js";
import { loadDescriptions, loadDocument, loadWork, newId } from "./documents.js";
import { DATABASE_VERSION } from "./store.js";
import { isValidCorrection, isValidDocument } from "./validation.js";

const VERSION_FIELD = "shiftalign_work";
const HEADER_BYTES = 100;

/** Returns a promise of a file as { name, base64 }. */
function encodeFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, base64: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** Returns the file that { name, base64 } stands for. */
function decodeFile({ name, base64 }) {
  return new File([bytesFromBase64(base64)], name);
}

/** Returns a promise of a copy of a stored document, in which each of its files has gone through `convert`. */
async function convertFiles({ description, contents, changes }, convert) {
  const files = {};
  for (const [role, file] of Object.entries(contents.files)) files[role] = await convert(file);
  const glossary = description.glossary && {
    ...description.glossary,
    file: await convert(description.glossary.file),
  };
  return { description: { ...description, glossary }, contents: { ...contents, files }, changes };
}

/** Downloads every checked pair and every document. */
async function saveAllWork() {
  const records = corrections.entries().map(([, correction]) => ({ correction }));
  for (const { id } of await loadDescriptions()) {
    const stored = await loadDocument(id);
    if (stored) records.push({ document: await convertFiles(stored, encodeFile) });
  }
  const header = { [VERSION_FIELD]: DATABASE_VERSION, lines: records.length };
  download(
    "shiftalign-work.jsonl",
    [header, ...records].map((record) => `${JSON.stringify(record)}\n`),
  );
}

/** Returns a promise of whether a file starts as saved work does. */
export async function isSavedWork(file) {
  return (await file.slice(0, HEADER_BYTES).text()).includes(`"${VERSION_FIELD}"`);
}

/** Yields a file's lines. The whole file may be longer than a string can be. */
async function* linesOf(file) {
  const reader = file.stream().pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinishedLine + lines[0];
    unfinishedLine = lines.pop();
    yield* lines;
  }
  yield unfinishedLine;
}

/** Returns a promise of the { checkedPairs, documents } in a file of saved work, or throws an error to show. */
async function readSavedWork(file) {
  const [checkedPairs, documents] = [[], []];
  let header = null;
  let lineNumber = 0;
  for await (const line of linesOf(file)) {
    lineNumber += 1;
    if (!line.trim()) continue;
    try {
      const record = JSON.parse(line);
      if (!header) header = record;
      else if (record.correction && isValidCorrection(record.correction))
        checkedPairs.push(record.correction);
      else if (isValidDocument(record.document))
        documents.push(await convertFiles(record.document, decodeFile));
      else throw new TypeError("The record is not valid.");
    } catch {
      throw new Error(
        `${file.name}, line ${lineNumber}: this is not work that the page saved. Nothing was opened.`,
      );
    }
    if (header[VERSION_FIELD] > DATABASE_VERSION)
      throw new Error(`${file.name} needs a later version of shiftalign.`);
  }
  if (checkedPairs.length + documents.length < header.lines) {
    throw new Error(`${file.name} ends too soon, so it was not copied whole. Nothing was opened.`);
  }
  return { checkedPairs, documents };
}

/** Returns a promise of the documents that this browser lacks. One that differs from its own becomes a copy. */
async function missingDocuments(documents) {
  const takenNames = (await loadDescriptions()).map(({ name }) => name);
  const missing = [];
  for (const stored of documents) {
    const own = await loadWork(stored.description.id);
    const hasSameWork =
      own.description &&
      isSameJson(own.changes, stored.changes) &&
      isSameJson(own.description, stored.description);
    if (
      hasSameWork &&
      isSameJson((await loadDocument(own.description.id)).contents.rows, stored.contents.rows)
    )
      continue;
    const name = numberedIfTaken(stored.description.name, takenNames);
    takenNames.push(name);
    missing.push({
      ...stored,
      description: { ...stored.description, name, id: own.description ? newId() : stored.description.id },
    });
  }
  return missing;
}

/** Adds a file's saved work to this browser's, as one undoable change. It asks before it replaces any links. */
export async function openSavedWork(file) {
  const { checkedPairs, documents } = await readSavedWork(file);
  const [updates, conflicts] = [[], []];
  for (const correction of checkedPairs) {
    const key = corrections.keyOf(correction);
    const own = corrections.get(key);
    if (!own) updates.push([key, correction]);
    else if (!areSameLinks(linksFromRecord(own), linksFromRecord(correction)))
      conflicts.push([key, correction]);
  }
  const added = await missingDocuments(documents);
  const notes = [
    `Added ${formatCount(added.length, "document")} and ${formatCount(updates.length, "checked pair")}.`,
  ];
  const differingPairs = formatCount(conflicts.length, "checked pair");
  const takesConflicts =
    conflicts.length > 0 &&
    confirm(`For ${differingPairs} this browser has other links. Replace them by the file's?`);
  if (conflicts.length)
    notes.push(`${takesConflicts ? "Replaced" : "Kept"} this browser's links of ${differingPairs}.`);
  if (added[0]?.changes.length) showView("sentences");
  const allUpdates = takesConflicts ? [...updates, ...conflicts] : updates;
  if (await changeShelf(`opened ${file.name}`, { added, updates: allUpdates })) showNotes(notes);
}

byId("save-work").onclick = () => runWithStatus("open", "Saving…", saveAllWork);
