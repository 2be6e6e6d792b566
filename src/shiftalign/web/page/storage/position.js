// Remembers where the user was: the document, the view, and in each document the pair and the list's settings.

const POSITION_KEY = "shiftalign.3.position";

/** Returns the position in this tab, or else that of the tab that was used last. */
export function loadPosition() {
  const stored = sessionStorage.getItem(POSITION_KEY) ?? localStorage.getItem(POSITION_KEY);
  return { ...JSON.parse(stored) };
}

/** Updates some fields of the stored position. */
export function savePosition(fields) {
  const position = JSON.stringify({ ...loadPosition(), ...fields });
  try {
    sessionStorage.setItem(POSITION_KEY, position);
    localStorage.setItem(POSITION_KEY, position);
  } catch {
    // The position is only a convenience, so full storage is not worth an error.
  }
}

/** Returns the position inside the document with this id. */
export function loadPositionIn(documentId) {
  return loadPosition().inDocuments?.[documentId] ?? {};
}

/** Updates some fields of the position inside the document with this id. */
export function savePositionIn(documentId, fields) {
  const position = { ...loadPositionIn(documentId), ...fields };
  savePosition({ inDocuments: { ...loadPosition().inDocuments, [documentId]: position } });
}
