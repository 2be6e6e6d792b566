// Reads the text of a row. A row is one pair of a document, as it is stored.
//
// A row that is as its file gave it has `source` and `target` as lists of words, and perhaps its
// exact `texts`, an `id`, an `error`, and the file's own `links`, `possible`, `score` and `checked`.
//
// A row of two paired documents, or one whose text was edited, has `sides` instead: its source
// sentences and its target sentences. A sentence has its `text`, the `joint` that stands between it
// and the sentence before, its `origins` in its file, and `isCut` if the user cut it off that sentence.
//
// Any row may have `isEdited`, `isAccepted`, `isLeftOut`, the findings that were `dismissed`, a
// reason why it is `read_only`, the model's `confidence` in the pairing, and a `context` for the server.

export const SOURCE = 0;
export const TARGET = 1;
export const SIDE_NAMES = ["source", "target"];
const LOW_CONFIDENCE = 0.7; // A judgement.

/** Joins the sentences of one side into one text. */
export function joinSentences(sentences) {
  return sentences.map(({ text, joint }, index) => (index > 0 ? joint + text : text)).join("");
}

/** Returns a row's [source text, target text]. */
export function textsOf(row) {
  if (row.sides) return row.sides.map(joinSentences);
  return row.texts ?? [row.source.join(" "), row.target.join(" ")];
}

/** Returns a sentence that does not come from a paired document. */
export function newSentence(text) {
  return { text, joint: " ", origins: [] };
}

/** Returns a row's [source sentences, target sentences]. */
export function sidesOf(row) {
  return row.sides ?? textsOf(row).map((text) => (text ? [newSentence(text)] : []));
}

/** Returns a row's { source, target, context }, which is how the server takes a pair of texts. */
export function textRecordOf(row) {
  const [source, target] = textsOf(row);
  return { source, target, context: row.context };
}

/** Returns true for the row that holds the headings of a table's columns. */
export function isHeader(row) {
  return row.read_only === "a header";
}

/** Returns true if the model was unsure of a pairing, and the user has neither accepted it nor left it out. */
export function isInDoubt(row) {
  return row.confidence < LOW_CONFIDENCE && !row.isAccepted && !row.isLeftOut;
}

/** Returns the fields of a row that record what the user has decided about it, apart from its text. */
export function decisionsOf({ isAccepted, isLeftOut, dismissed }) {
  return { isAccepted, isLeftOut, dismissed };
}
