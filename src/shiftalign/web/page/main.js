// Starts the page. Each module that is imported here sets up its own part of it.

// These two come first, because the other modules' listeners need the pairs' words and findings.
import "./words/pair_words.js";
import "./review/findings.js";

import "./document/downloads.js";
import "./document/opening.js";
import "./document/pairing.js";
import { openOrFallBack } from "./document/shelf.js";
import "./document/swapping.js";
import "./document/typing.js";
import { byId } from "./dom.js";
import "./keys.js";
import "./listing/background.js";
import { finishDraft } from "./sentences/draft.js";
import * as server from "./server.js";
import { migrateVersion1 } from "./storage/migration_1.js";
import { loadPosition } from "./storage/position.js";
import { hasUnsavedWork } from "./storage/store.js";
import { focusView } from "./views.js";
import "./words/gold.js";

addEventListener("beforeunload", (event) => {
  finishDraft();
  if (hasUnsavedWork()) event.preventDefault();
});
byId("model").textContent = server.model.name ? `Aligning with ${server.model.name}` : "";
try {
  await openOrFallBack(loadPosition().documentId);
  await migrateVersion1();
} finally {
  document.body.inert = false;
}
focusView();
