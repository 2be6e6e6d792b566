// Starts the page, and switches between its two jobs.

import * as corpus from "./corpus.js";
import { $, press } from "./dom.js";
import "./gold.js";
import "./keys.js";
import * as opening from "./opening.js";
import * as sentences from "./sentences.js";
import * as server from "./server.js";
import * as store from "./store.js";

function showJob(job) {
  for (const name of ["words", "sentences"]) {
    $(name).hidden = name !== job;
    press($(`show-${name}`), name === job);
  }
  store.place({ job });
}

for (const name of ["words", "sentences"]) $(`show-${name}`).onclick = () => showJob(name);
// An undo shows what it changes.
corpus.events.addEventListener("edit", () => showJob("words"));
sentences.events.addEventListener("edit", () => showJob("sentences"));
$("to-words").onclick = () => sentences.withTmx((file) => (showJob("words"), opening.openFiles([file])));
for (const keys of document.querySelectorAll(".for-keys")) keys.open = !matchMedia("(hover: none)").matches;

const { job = "words", name, index, documents, bead } = store.place();
showJob(job);
const model = await server.get("page/model").catch(() => null);
corpus.corpus.model = model?.identity.join();
$("model").textContent = model ? `Aligning with ${model.name}` : "";
await corpus.open(name, index);
await sentences.open(documents, bead);
await opening.migrate();
document.body.inert = false;
if (!$("desk").hidden) $("view").focus({ preventScroll: true });
