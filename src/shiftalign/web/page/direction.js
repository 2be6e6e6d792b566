// Which way a sentence reads. Within it, the browser's own bidi rules order the words.

import { element } from "./dom.js";

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;

/** Names in Latin letters say nothing of it, even where they come first. */
export function directionOf(text) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.match(/[\p{L}\p{M}]+/gu) ?? [];
  const nBackward = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  const nForward = words.filter((word) => !RIGHT_TO_LEFT.test(word) && !/\p{Lu}/u.test(word)).length;
  const isTie = nBackward === nForward;
  return nBackward > nForward || (isTie && RIGHT_TO_LEFT.test(words[0] ?? "")) ? "rtl" : "ltr";
}

/** A word must not turn those after it round, and one that shows nothing must still be seen. */
export const shown = (word) => (/[^\s\p{Cf}\p{Cc}]/u.test(word) ? word.replace(OVERRIDES, "") : "␣");

/** A paragraph with an inline span for each word. Buttons or blocks would hide their direction. */
export function sentence(words, properties = {}) {
  const spans = words.map((word) => element("span", {}, shown(word)));
  const paragraph = element("p", { dir: directionOf(words.join(" ")), ...properties });
  for (const span of spans) paragraph.append(span, " ");
  return { paragraph, spans };
}

/** The words' indices from left to right, as they stand on one line. */
export function leftToRight(words) {
  const order = words.map((_, index) => index);
  if (!RIGHT_TO_LEFT.test(words.join(""))) return order;
  const { paragraph, spans } = sentence(words, { className: "measured" });
  document.body.append(paragraph);
  const lefts = spans.map((span) => span.getBoundingClientRect().left);
  paragraph.remove();
  return order.sort((a, b) => lefts[a] - lefts[b]);
}
