// Decides which way a sentence reads. Within it, the browser's own bidi rules order the words.

import { element } from "./dom.js";

const RIGHT_TO_LEFT_SCRIPTS = ["Arab", "Hebr", "Syrc", "Thaa", "Nkoo", "Adlm", "Rohg"];
const RIGHT_TO_LEFT = new RegExp(
  `[${RIGHT_TO_LEFT_SCRIPTS.map((script) => `\\p{sc=${script}}`).join("")}]`,
  "u",
);
const BIDI_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;
const VISIBLE_CHARACTER = /[^\s\p{Cf}\p{Cc}]/u;
const ADDRESS_OR_CODE = /[!-~]*[/@_=%<>{}\\][!-~]*|\bwww\.[!-~]+/g;

/** Returns true if a language tag names a language that is written from right to left. */
function isRightToLeftLanguage(language) {
  try {
    return RIGHT_TO_LEFT_SCRIPTS.includes(new Intl.Locale(language.replaceAll("_", "-")).maximize().script);
  } catch {
    return false; // A file may name its language by something that is no tag.
  }
}

/**
 * Returns "rtl" or "ltr" for a text, whose language may be given.
 * Unless the language settles it, the text reads as most of its words do, and the first word breaks a tie.
 * Addresses, codes and words with a capital do not vote, since right-to-left text has them in Latin letters.
 */
export function directionOf(text, language) {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  if (language && isRightToLeftLanguage(language)) return "rtl";
  const words = text.replace(ADDRESS_OR_CODE, " ").match(/[\p{L}\p{M}]+/gu) ?? [];
  const nRightToLeft = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  const nLeftToRight = words.filter((word) => !RIGHT_TO_LEFT.test(word) && !/\p{Lu}/u.test(word)).length;
  if (nRightToLeft === nLeftToRight) return RIGHT_TO_LEFT.test(words[0] ?? "") ? "rtl" : "ltr";
  return nRightToLeft > nLeftToRight ? "rtl" : "ltr";
}

/** Returns text without the bidi controls that would reorder what follows it, or "␣" if it is invisible. */
export function displayText(text) {
  return VISIBLE_CHARACTER.test(text) ? text.replace(BIDI_CONTROLS, "") : "␣";
}

/** Creates the span of one word. A word in two scripts is isolated, or its neighbours could come between its parts. */
function createWordSpan(word, sentenceDirection) {
  const span = element("span", {}, displayText(word));
  const hasOtherScript = word.match(/[\p{L}\p{N}]/gu)?.some((character) => !RIGHT_TO_LEFT.test(character));
  if (hasOtherScript && RIGHT_TO_LEFT.test(word)) span.dir = sentenceDirection;
  return span;
}

/**
 * Builds a paragraph with an inline span for each word, and returns { paragraph, spans }.
 * Buttons or blocks would hide the words' direction from the browser.
 */
export function renderSentence(words, language, properties = {}) {
  const direction = directionOf(words.join(" "), language);
  const spans = words.map((word) => createWordSpan(word, direction));
  const paragraph = element("p", { dir: direction, ...properties });
  for (const span of spans) paragraph.append(span, " ");
  return { paragraph, spans };
}

/** Returns the indices of a sentence's words in the order that they appear from left to right. */
export function visualOrder(words, language) {
  const indices = [...words.keys()];
  if (!RIGHT_TO_LEFT.test(words.join(""))) return indices;
  const { paragraph, spans } = renderSentence(words, language, { className: "measured" });
  document.body.append(paragraph);
  const leftEdges = spans.map((span) => span.getBoundingClientRect().left);
  paragraph.remove();
  return indices.sort((first, second) => leftEdges[first] - leftEdges[second]);
}
