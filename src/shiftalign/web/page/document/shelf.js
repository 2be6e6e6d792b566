// Adds and closes documents, and lists them in a menu. A document stays in the browser until the user closes it.

import { byId, formatCount, isRepeated, isSameJson, notify } from "../dom.js";
import * as history from "../history.js";
import * as corrections from "../storage/corrections.js";
import { exchangeDocuments, loadDescriptions, loadDocument } from "../storage/documents.js";
import * as store from "../storage/store.js";
import { listen, openDocument, opened } from "./current.js";

/** Opens the document with this id or, if it is closed, the one that replaced it, or else the first. */
export async function openOrFallBack(id) {
  const descriptions = await loadDescriptions();
  const wanted = descriptions.find((description) => description.id === id);
  const successor = descriptions.find((description) => id && description.replaces === id);
  const hasOpened = await openDocument((wanted ?? successor ?? descriptions[0])?.id);
  if (!hasOpened) await openOrFallBack(id); // Another tab has only just closed it.
}

/**
 * Removes and adds stored documents as one undoable change with this label, and opens the first one added.
 * The [key, correction] `updates` are applied with it. Returns a promise of whether the change was made.
 */
export function changeShelf(label, { removed = [], added = [], updates = [] }) {
  const previousId = opened.id;
  const setUpdatesApplied = corrections.undoableUpdates(updates);
  return history.perform(label, async (isApplied) => {
    const wasSaved = await (isApplied
      ? exchangeDocuments(removed, added)
      : exchangeDocuments(added, removed));
    if (!wasSaved) return false;
    setUpdatesApplied(isApplied);
    await openOrFallBack(isApplied ? (added[0]?.description.id ?? opened.id) : previousId);
    return true;
  });
}

/** Returns a name with a number after it if it is among `takenNames`. */
export function numberedIfTaken(name, takenNames) {
  let candidate = name;
  for (let number = 2; takenNames.includes(candidate); number++) candidate = `${name} (${number})`;
  return candidate;
}

/** Returns a promise of a name for the document of these files, which no other has but the one it replaces. */
export async function nameForFiles({ text, translation }, replacedId) {
  const others = (await loadDescriptions()).filter(({ id }) => id !== replacedId);
  const name = translation ? `${text.name} + ${translation.name}` : text.name;
  return numberedIfTaken(
    name,
    others.map((description) => description.name),
  );
}

/** Returns a promise of the name and the checksum of each file by its role, by which the same files are known again. */
export async function fingerprintsOf(files) {
  const fingerprints = [];
  for (const role of Object.keys(files).sort()) {
    const bytes = new Uint8Array(await files[role].arrayBuffer());
    let checksum = 0x811c9dc5; // This is FNV-1a. The browser offers its own hashes only over HTTPS or on localhost.
    for (let index = 0; index < bytes.length; index++)
      checksum = Math.imul(checksum ^ bytes[index], 0x01000193);
    fingerprints.push([role, files[role].name, bytes.length, checksum]);
  }
  return fingerprints;
}

/** Returns a promise of the descriptions of those documents of a kind that were read from the same files. */
export async function documentsOfFiles(kind, fingerprints) {
  const descriptions = await loadDescriptions();
  return descriptions.filter(
    (description) => description.kind === kind && isSameJson(description.fingerprints, fingerprints),
  );
}

/** Closes the open document. If that would lose work, it asks first. Checked links stay in the gold. */
async function closeDocument() {
  const stored = await loadDocument(opened.id);
  if (!stored) return;
  const { name, kind } = stored.description;
  const nChanged = stored.changes.filter(([, rows]) => rows.length > 0).length;
  const lostWork = nChanged ? `your changes to ${formatCount(nChanged, "pair")}` : "its pairs";
  const question = `Close ${name}, and forget ${lostWork}? Undo brings them back until this tab is reloaded.`;
  const hasWork = nChanged > 0 || kind === "paired";
  if (!hasWork || confirm(question)) await changeShelf(`closed ${name}`, { removed: [stored] });
}

/** Updates the menu of documents. */
async function refreshMenu() {
  const descriptions = await loadDescriptions();
  byId("shelf").replaceChildren(
    ...descriptions.map(({ id, name }) => new Option(name, id, false, id === opened.id)),
  );
}

/** Updates the menu after another tab has added or closed documents, and leaves the open one if it is gone. */
async function followOtherTab() {
  await refreshMenu();
  const { id, description } = opened;
  if ((await loadDescriptions()).some((stored) => stored.id === id) || id !== opened.id) return;
  await openOrFallBack(id);
  if (description) notify(`Another tab has closed ${description.name}, or read it in another way.`);
}

listen(["document"], () => {
  for (const id of ["document-bar", "desk"]) byId(id).hidden = !opened.id;
  refreshMenu();
});
byId("shelf").onchange = ({ target }) => openOrFallBack(target.value);
byId("close").onclick = (event) => isRepeated(event) || closeDocument();
store.watch("descriptions", followOtherTab);
