// Shows the warnings about the open document, which stay for as long as it is open.

import { byId, showMessage } from "../dom.js";
import { offerFileLinks } from "../words/file_links.js";
import { listen, opened } from "./current.js";

/** Shows the open document's warnings, followed by these notes on what opening it has just done. */
export function showNotes(notes = []) {
  const warnings = opened.description?.warnings ?? [];
  const linkNotes = offerFileLinks(() => showNotes());
  showMessage("open-note", [...warnings, ...notes, ...linkNotes].join("\n"));
  byId("notes").hidden = byId("open-note").hidden;
}

listen(["document"], showNotes);
byId("hide-notes").onclick = () => {
  byId("notes").hidden = true;
};
