// Moves what version 2 of the database stored into the stores of version 3.

const UNSPACED_CHARACTER = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3000-\u303f\uff00-\uff65]/u;

/** Converts a bead of version 2, whose sentences were bare strings, to a row. */
function rowFromBead({ sides, confidence }) {
  const sentenceSides = sides.map((texts) =>
    texts.map((text) => ({ text, joint: UNSPACED_CHARACTER.test(text[0]) ? "" : " ", origins: [] })),
  );
  return { sides: sentenceSides, confidence };
}

/**
 * Converts the files, the paired documents and the scores, and then deletes their old stores.
 * A file keeps its name as its id, since corrections name their origin by it.
 */
export async function migrateVersion2(database, transaction) {
  for (const [name, { pairs, raw, langs, files, options }] of await transaction.entries("files")) {
    const description = { id: name, name, kind: files ? "file" : "typed", raw: raw ?? true, langs, options };
    transaction.set("descriptions", name, description);
    transaction.set("contents", name, { rows: pairs, files: files ?? {} });
  }
  for (const [name, { beads, langs }] of await transaction.entries("documents")) {
    const id = `paired: ${name}`;
    transaction.set("descriptions", id, { id, name, kind: "paired", raw: true, langs });
    transaction.set("contents", id, { rows: JSON.stringify(beads.map(rowFromBead)), files: {} });
  }
  for (const [[name, firstIndex], { model, results }] of await transaction.entries("scores")) {
    const entries = results.map(({ key, links, score, error }) => [key, { links, score, error }]);
    transaction.set("answers", [name, "links", firstIndex], { setting: model, entries });
  }
  for (const storeName of ["files", "documents", "scores"]) database.deleteObjectStore(storeName);
}
