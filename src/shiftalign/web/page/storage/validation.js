// Checks the shape of work that comes from a file, since a wrong one would stay in the browser and stop the page.

const KINDS_OF_DOCUMENT = ["file", "paired", "typed"];

/** Returns true if a value is a string. */
function isText(value) {
  return typeof value === "string";
}

/** Returns true if a value is a list whose items all pass a test. It must have `length` items, if that is given. */
function isListOf(value, isValidItem, length) {
  return (
    Array.isArray(value) &&
    value.every((item) => isValidItem(item)) &&
    value.length === (length ?? value.length)
  );
}

/** Returns true if a record has two lists of words, and every link that it has is between two of those words. */
function hasValidWords({ source, target, links = [], possible = [] }) {
  const isValidLink = (link) => Array.isArray(link) && isText(source[link[0]]) && isText(target[link[1]]);
  return (
    isListOf(source, isText) &&
    isListOf(target, isText) &&
    isListOf(links, isValidLink) &&
    isListOf(possible, isValidLink)
  );
}

/** Returns true if a value is a row as document/rows.js describes it. */
function isValidRow(row) {
  const isValidSide = (sentences) => isListOf(sentences, ({ text, joint }) => isText(text) && isText(joint));
  const hasText = row.sides
    ? isListOf(row.sides, isValidSide, 2)
    : hasValidWords(row) && isListOf(row.texts ?? [], isText);
  return (
    hasText &&
    isListOf(row.dismissed ?? [], ({ check, source, target, words }) =>
      [check, source, target, ...words].every(isText),
    )
  );
}

/** Returns true if a value is a checked pair as corrections.js describes it. It may throw if it is not. */
export function isValidCorrection(correction) {
  return hasValidWords(correction) && Number.isFinite(correction.time);
}

/** Returns true if a value is a stored document as documents.js describes it. It may throw if it is not. */
export function isValidDocument({ description, contents, changes }) {
  const { id, name, kind, langs } = description;
  const isDescribed =
    isText(id) &&
    isText(name) &&
    KINDS_OF_DOCUMENT.includes(kind) &&
    isListOf(langs, (tag) => !tag || isText(tag), 2);
  const isValidChange = ([slot, rows]) => Number.isInteger(slot) && slot >= 0 && isListOf(rows, isValidRow);
  return isDescribed && isListOf(JSON.parse(contents.rows), isValidRow) && isListOf(changes, isValidChange);
}
