// The edits that a user can make to the rows of two paired documents. None drops a sentence or changes their order.
//
// Each edit takes all the rows and the index of one, and changes nothing itself. It returns
// { start, nRemoved, added }, as Array.splice takes them, or null if the edit is impossible there.

/**
 * Describes replacing rows by edited ones with these sides. A row with no sentence is not added.
 * The new rows are no surer than the least sure of the old, and the user has not yet accepted them.
 */
function replacement(rows, start, nRemoved, ...sidesOfNewRows) {
  const confidence = Math.min(...rows.slice(start, start + nRemoved).map((row) => row.confidence));
  const nonEmpty = sidesOfNewRows.filter((sides) => sides.flat().length > 0);
  return { start, nRemoved, added: nonEmpty.map((sides) => ({ sides, confidence, isEdited: true })) };
}

/** Joins a row with the next one. */
export function merge(rows, index) {
  const next = rows[index + 1];
  if (!next) return null;
  return replacement(
    rows,
    index,
    2,
    rows[index].sides.map((sentences, side) => [...sentences, ...next.sides[side]]),
  );
}

/**
 * Moves the last sentence of each side that has several into a new row.
 * A one-to-one row becomes two sentences without a partner.
 */
export function split(rows, index) {
  const { sides } = rows[index];
  const [source, target] = sides;
  if (source.length + target.length < 2) return null;
  if (source.length === 1 && target.length === 1)
    return replacement(rows, index, 1, [source, []], [[], target]);
  const kept = sides.map((sentences) => (sentences.length > 1 ? sentences.slice(0, -1) : sentences));
  const splitOff = sides.map((sentences) => (sentences.length > 1 ? sentences.slice(-1) : []));
  return replacement(rows, index, 1, kept, splitOff);
}

/** Moves the first sentence of one side to the row before, which is created if there is none. */
export function moveUp(rows, index, side) {
  const { sides } = rows[index];
  if (!sides[side].length) return null;
  const [moved, ...remaining] = sides[side];
  const previous = rows[index - 1]?.sides ?? [[], []];
  const newSides = [previous.with(side, [...previous[side], moved]), sides.with(side, remaining)];
  return index > 0 ? replacement(rows, index - 1, 2, ...newSides) : replacement(rows, index, 1, ...newSides);
}

/** Moves the last sentence of one side to the row after, which is created if there is none. */
export function moveDown(rows, index, side) {
  const { sides } = rows[index];
  if (!sides[side].length) return null;
  const [moved, remaining] = [sides[side].at(-1), sides[side].slice(0, -1)];
  const next = rows[index + 1]?.sides ?? [[], []];
  const nRemoved = rows[index + 1] ? 2 : 1;
  return replacement(
    rows,
    index,
    nRemoved,
    sides.with(side, remaining),
    next.with(side, [moved, ...next[side]]),
  );
}

/** Cuts one sentence in two at a character offset. The second piece remembers the spaces that stood between them. */
export function cut(rows, index, { side, sentenceIndex, offset }) {
  const { sides } = rows[index];
  const sentence = sides[side][sentenceIndex];
  if (!sentence) return null;
  const [head, tail] = [sentence.text.slice(0, offset).trimEnd(), sentence.text.slice(offset).trimStart()];
  if (!head || !tail) return null;
  const joint = sentence.text.slice(head.length, -tail.length);
  const pieces = [
    { ...sentence, text: head },
    { ...sentence, text: tail, joint, isCut: true },
  ];
  return replacement(rows, index, 1, sides.with(side, sides[side].toSpliced(sentenceIndex, 1, ...pieces)));
}

/** Returns the one sentence that two neighbours make. */
function joinedSentence(first, second) {
  const origins = [...first.origins, ...second.origins].map((origin) => JSON.stringify(origin));
  return {
    ...first,
    text: first.text + second.joint + second.text,
    origins: [...new Set(origins)].map((json) => JSON.parse(json)),
  };
}

/** Joins a sentence onto the one before it. A piece that was cut off is fetched back from the next row too. */
export function join(rows, index, { side, sentenceIndex }) {
  const { sides } = rows[index];
  const sentence = sides[side][sentenceIndex];
  if (!sentence) return null;
  if (sentenceIndex > 0) {
    const joined = joinedSentence(sides[side][sentenceIndex - 1], sentence);
    return replacement(rows, index, 1, sides.with(side, sides[side].toSpliced(sentenceIndex - 1, 2, joined)));
  }
  const previous = rows[index - 1]?.sides;
  if (!sentence.isCut || !previous?.[side].length) return null;
  const extended = previous[side].with(-1, joinedSentence(previous[side].at(-1), sentence));
  return replacement(
    rows,
    index - 1,
    2,
    previous.with(side, extended),
    sides.with(side, sides[side].slice(1)),
  );
}
