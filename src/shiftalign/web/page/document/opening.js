// Opens a file of pairs, and reads it again when its options change. Options belong to one file.

import {
  byId,
  clearMessage,
  fillForm,
  formValues,
  formatCount,
  isSameJson,
  onFilesChosen,
  runWithStatus,
  togglePanel,
} from "../dom.js";
import * as history from "../history.js";
import * as server from "../server.js";
import { isSavedWork, openSavedWork } from "../storage/saved_work.js";
import { loadDocument, newId } from "../storage/documents.js";
import { focusView, revealView, showView } from "../views.js";
import { describeGoldUpdates, goldUpdates } from "../words/file_links.js";
import { listen, openDocument, opened } from "./current.js";
import { filesByRole } from "./file_roles.js";
import { showNotes } from "./notes.js";
import { decisionsOf, isHeader, textsOf } from "./rows.js";
import { changeShelf, documentsOfFiles, fingerprintsOf, nameForFiles } from "./shelf.js";

const ROLE_OF_FILE_INPUT = { "translation-file": "translation", "links-file": "links" };
// The server puts the name of a control in curly quotes, and asks for a missing translation in these words.
const ERROR_THAT_OPTIONS_FIX = /“\w[^”]*”|translation too/;
const optionsForm = byId("options");
const DEFAULT_OPTIONS = formValues(optionsForm);

/** The files that the options form is about, by role, and the id of their document if they have opened. */
let choice = { files: {}, documentId: null };

/** Makes the options form show these options, and be about these files. */
function setChoice(files, options, documentId = null) {
  choice = { files, documentId };
  fillForm(optionsForm, options);
  byId("options-title").textContent = `How to read ${files.text?.name ?? "the next file"}`;
}

/** Makes the options form be about the open document, or about the next file if that has no options. */
function chooseOpenDocument() {
  if (opened.description?.kind === "file") setChoice(opened.files, opened.description.options, opened.id);
  else setChoice({}, {});
  clearMessage("open-error");
}

/** Returns options with "Links are already checked" set by whether a file of links is named as gold. */
function optionsForLinks(options, linkFile) {
  return linkFile ? { ...options, checked: linkFile.name.endsWith(".gold") } : options;
}

/** Returns true if a new reading of a document's files has the same texts as its stored contents. */
function hasSameTexts(contents, newRows) {
  return isSameJson(JSON.parse(contents.rows).map(textsOf), newRows.map(textsOf));
}

/**
 * Returns a stored document's changes, fitted to a new reading of its files.
 * Returns null if there are changes and the new reading has other texts, so that they cannot be carried over.
 */
function carriedChanges({ contents, changes }, newRows) {
  if (changes.length && !hasSameTexts(contents, newRows)) return null;
  return changes.map(([slot, [row]]) => [
    slot,
    [row.sides ? row : { ...newRows[slot], ...decisionsOf(row) }],
  ]);
}

/** Returns a promise of a new stored document, made of the server's reading of some files. */
async function documentOfReading(reading, files, options, replacedId) {
  const warnings = [...reading.warnings];
  const nUnreadable = reading.pairs.filter(
    (row) => row.error && !reading.is_localisation && !isHeader(row),
  ).length;
  if (nUnreadable)
    warnings.push(`No words to link, and marked ! in the list: ${formatCount(nUnreadable, "pair")}.`);
  const description = {
    id: newId(),
    name: await nameForFiles(files, replacedId),
    kind: "file",
    raw: reading.raw,
    langs: reading.langs,
    options,
    fingerprints: await fingerprintsOf(files),
    writeBack: reading.write_back,
    warnings,
    replaces: replacedId,
  };
  return { description, contents: { rows: JSON.stringify(reading.pairs), files }, changes: [] };
}

/** Opens a document that these files already have, and returns a promise of whether there was one. */
async function returnToDocument(files, options) {
  const candidates = await documentsOfFiles("file", await fingerprintsOf(files));
  const hasDefaultOptions = isSameJson(options, optionsForLinks(DEFAULT_OPTIONS, files.links));
  const existing = candidates.find(
    (description) => hasDefaultOptions || isSameJson(description.options, options),
  );
  if (!existing) return false;
  await openDocument(existing.id);
  const updates = goldUpdates(opened.originalRows, opened.id);
  const notes = describeGoldUpdates(updates);
  if (updates.length) await changeShelf(`opened ${existing.name}`, { updates });
  showNotes([`${existing.name} was open already, so here it is with your work on it.`, ...notes]);
  return true;
}

/** Has the server read the chosen files, and stores and shows them. A new reading replaces the old if it loses no work. */
async function readChoice(options) {
  const thisChoice = choice;
  const files = (thisChoice.files = await server.copyIntoMemory(thisChoice.files));
  if (!thisChoice.documentId && (await returnToDocument(files, options))) return;
  const reading = await server.upload("page/open", files, options);
  const previous = thisChoice.documentId && (await loadDocument(thisChoice.documentId));
  const changes = previous && carriedChanges(previous, reading.pairs);
  const replaced = changes ? previous.description : undefined;
  const stored = await documentOfReading(reading, files, options, replaced?.id);
  if (thisChoice !== choice) return; // The user has chosen again in the meantime.
  if (replaced) {
    stored.changes = changes;
    stored.description.glossary = replaced.glossary;
    const keepsLanguages =
      options.langs === replaced.options?.langs && hasSameTexts(previous.contents, reading.pairs);
    if (keepsLanguages)
      stored.description.langs = replaced.langs.map((tag, side) => tag ?? reading.langs[side]);
  }

  const updates = goldUpdates(reading.pairs, stored.description.id, replaced?.id);
  const notes = describeGoldUpdates(updates);
  if (previous && !replaced)
    notes.push(`These options give other sentences, so your edits stay in ${previous.description.name}.`);
  if (!previous && reading.is_localisation) showView("sentences");
  if (!previous && reading.pairs.some((row) => row.links)) showView("words");
  const removed = replaced ? [previous] : [];
  if (await changeShelf(`opened ${stored.description.name}`, { removed, added: [stored], updates }))
    showNotes(notes);
}

/** Reads the chosen files with the form's options. If an option could fix a failure, the options are shown. */
async function readChoiceWithStatus() {
  if (!choice.files.text) return;
  await runWithStatus("open", `Reading ${choice.files.text.name}…`, () =>
    readChoice(formValues(optionsForm)),
  );
  const error = byId("open-error").textContent;
  if (ERROR_THAT_OPTIONS_FIX.test(error)) togglePanel("options", true);
  if (error) return;
  focusView();
  revealView();
}

/** Opens files, given by role, as a document of their own. */
export function openFiles(files, options) {
  setChoice(files, optionsForLinks(options, files.links));
  return readChoiceWithStatus();
}

/** Opens what the user picked: saved work, a text with what goes with it, or links alone for the open text. */
async function openPickedFiles(pickedFiles) {
  if (pickedFiles.length === 1 && (await isSavedWork(pickedFiles[0]))) return openSavedWork(pickedFiles[0]);
  const files = await filesByRole(pickedFiles);
  if (files.text) {
    const wasWaitingForText = !choice.files.text;
    return wasWaitingForText
      ? openFiles({ ...choice.files, ...files }, formValues(optionsForm))
      : openFiles(files, {});
  }
  if (!choice.files.text)
    throw new Error(`${files.links.name} has only links. Open its text first, or both together.`);
  return openFiles({ ...choice.files, ...files }, { ...formValues(optionsForm), base: false, swap: false });
}

listen(["document"], chooseOpenDocument);
history.events.addEventListener("change", () => byId("open-error").hidden || chooseOpenDocument());
onFilesChosen(byId("file"), (files) => runWithStatus("open", "Reading…", () => openPickedFiles(files)));
byId("show-options").onclick = () => togglePanel("options");
optionsForm.onsubmit = (event) => event.preventDefault();
optionsForm.onchange = ({ target: control }) => {
  const role = ROLE_OF_FILE_INPUT[control.id];
  choice = { ...choice }; // The new object makes any reading that is still under way give up.
  if (role && control.files.length) {
    choice = { files: { ...choice.files, [role]: control.files[0] }, documentId: null };
    if (role === "links")
      optionsForm.elements.checked.checked = optionsForLinks({}, control.files[0]).checked;
  }
  readChoiceWithStatus();
};
