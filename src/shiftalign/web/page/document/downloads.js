// Downloads the open document as a memory, a page, a formatted translation, or its own file with the edits.

import {
  byId,
  bytesFromBase64,
  clearMessage,
  download,
  formatCount,
  isRepeated,
  runWithStatus,
  showMessage,
} from "../dom.js";
import { dismissedRecords, openFindingsOf } from "../review/findings.js";
import * as server from "../server.js";
import { languageOf, listen, opened } from "./current.js";
import { fileStem, plainFileName, typeSuffix } from "./file_names.js";
import { checkLanguages } from "./languages.js";
import { SIDE_NAMES, SOURCE, TARGET, isHeader, textRecordOf, textsOf } from "./rows.js";

/** Returns a promise of the open document's languages and pairs for the server, or of null if the user thinks again. */
async function confirmedWork() {
  const { langs, kind } = opened.description;
  const pairs = opened.pairs
    .filter(({ row }) => !isHeader(row))
    .map(({ row }) => {
      const content =
        kind === "paired" ? { sides: plainSides(row), confidence: row.confidence } : textRecordOf(row);
      return { ...content, left_out: Boolean(row.isLeftOut) };
    });
  if (!langs.every(Boolean)) {
    byId(`${SIDE_NAMES[langs.findIndex((tag) => !tag)]}-language`).focus();
    throw new Error(
      "This download names its two languages. Give them under “From” and “Into”, as in en and fr.",
    );
  }
  const { problems } = await checkLanguages(langs);
  if (
    problems.length &&
    !confirm(`${problems.join("\n")}\nDownload it under ${langs.join(" and ")} all the same?`)
  )
    return null;
  return { langs, pairs };
}

/** Returns a row's sentences with only the fields that the server takes. */
function plainSides(row) {
  return row.sides.map((sentences) =>
    sentences.map(({ text, joint, origins }) => ({ text, joint, origins })),
  );
}

/** Returns a record as the JSON file of an upload. */
function workFile(record) {
  return new File([JSON.stringify(record)], "work.json");
}

/** Lists how the rows of an open file differ from what was read from it. */
function editsOfFile() {
  const edits = [];
  for (const [index, [row]] of opened.changes) {
    const edit = {};
    const originalTexts = textsOf(opened.originalRows[index]);
    textsOf(row).forEach((text, side) => {
      if (text !== originalTexts[side]) edit[SIDE_NAMES[side]] = text;
    });
    if (row.isLeftOut && opened.description.writeBack.can_leave_out) edit.left_out = true;
    if (Object.keys(edit).length) edits.push({ index, ...edit });
  }
  return edits.sort((first, second) => first.index - second.index);
}

/** Returns a promise of the server's answer with the open file and its edits. */
async function requestEditedFile() {
  const { files, description, pairs } = opened;
  const answer = await server.upload(
    "page/edited",
    { ...files, work: workFile({ edits: editsOfFile() }) },
    description.options,
  );
  if (!description.writeBack.can_leave_out && pairs.some((pair) => pair.isLeftOut)) {
    answer.notes.push(
      "The pairs that you left out are still in this file, since its program needs every entry.",
    );
  }
  return answer;
}

/** Returns a promise of the server's answer with the formatted translation, or of null. */
async function requestFormattedTranslation() {
  const { files, description } = opened;
  const work = await confirmedWork();
  return (
    work && server.upload("page/formatted", { text: files.text, work: workFile(work) }, description.options)
  );
}

/** Returns a promise of the answer of a route that takes all the pairs, or of null. */
async function requestFromPairs(path) {
  const work = await confirmedWork();
  return work && server.post(path, work);
}

/** Returns the name of the formatted translation. It is never that of the user's own translation. */
function formattedFileName() {
  const stem = `${fileStem()}.${languageOf(TARGET)}`;
  const isTaken = stem + typeSuffix() === opened.files.translation.name;
  return `${stem}${isTaken ? ".formatted" : ""}${typeSuffix()}`;
}

/** Lists a note on how many of the pairs that are kept still have an error, if any has. */
function notesOnErrors() {
  const nPairs = opened.pairs.filter((pair) =>
    openFindingsOf(pair).some(({ severity }) => severity === "error"),
  ).length;
  return nPairs ? [`Still marked with an error: ${formatCount(nPairs, "pair")}.`] : [];
}

// Each download has a function that names its file, and one that asks the server for it.
const DOWNLOADS = {
  "download-edited": { fileName: plainFileName, request: requestEditedFile },
  "download-formatted": { fileName: formattedFileName, request: requestFormattedTranslation },
  "download-tmx": { fileName: () => `${fileStem()}.tmx`, request: () => requestFromPairs("page/tmx") },
  "download-side-by-side": {
    fileName: () => `${fileStem()}.side-by-side.html`,
    request: () => requestFromPairs("page/side-by-side"),
  },
};

/** Makes one of the downloads, and shows what the server has to say about it. */
async function makeDownload({ fileName, request }) {
  const [name, documentId] = [fileName(), opened.id];
  clearMessage("download-note");
  const answer = await request();
  if (!answer) return;
  download(name, [bytesFromBase64(answer.content)]);
  if (documentId === opened.id)
    showMessage("download-note", [...notesOnErrors(), ...answer.notes].join("\n"));
}

/** Offers the downloads that the open document has, and clears the messages about earlier ones. */
function refreshButtons() {
  byId("download-edited").hidden = !opened.description?.writeBack;
  byId("download-formatted").hidden = !opened.description?.formatted?.[SOURCE];
  byId("download-dismissed").hidden = !dismissedRecords().length;
  for (const id of ["download-error", "download-note"]) clearMessage(id);
}

for (const [id, kindOfDownload] of Object.entries(DOWNLOADS)) {
  byId(id).onclick = async (event) => {
    if (isRepeated(event)) return;
    await runWithStatus("download", "Writing…", () => makeDownload(kindOfDownload));
    byId("downloads").scrollIntoView({ block: "nearest" });
  };
}
byId("download-dismissed").onclick = () => {
  download(
    `${fileStem()}.accepted.jsonl`,
    dismissedRecords().map((record) => `${JSON.stringify(record)}\n`),
  );
};
listen(["pairs", "description"], refreshButtons);
