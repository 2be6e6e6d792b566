
"use strict";

/** Wraps each linked word of a paragraph in a span. Its offsets count code points. */
function markWords(paragraph) {
  const characters = Array.from(paragraph.textContent);
  const parts = [];
  let copied = 0;
  for (const [start, end, group] of JSON.parse(paragraph.dataset.words)) {
    const word = document.createElement("span");
    word.textContent = characters.slice(start, end).join("");
    word.dataset.group = group;
    word.tabIndex = 0;
    parts.push(characters.slice(copied, start).join(""), word);
    copied = end;
  }
  paragraph.replaceChildren(...parts, characters.slice(copied).join(""));
  delete paragraph.dataset.words;
}

/** Marks the words of a section, unless that has been done. */
function markSection(section) {
  section.querySelectorAll("[data-words]").forEach(markWords);
}

let litWords = [];

/** Lights up the group of the word that an element is, or nothing if it is no linked word. */
function lightUp(element) {
  for (const word of litWords) word.classList.remove("lit");
  const group = element?.dataset.group;
  litWords = group ? element.closest(".pair").querySelectorAll(`[data-group="${group}"]`) : [];
  for (const word of litWords) word.classList.add("lit");
}

const nearScreen = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => markSection(entry.target)),
  { rootMargin: "100% 0px" },
);
const sections = document.querySelectorAll("section");
sections.forEach((section) => nearScreen.observe(section));
if (sections.length > 0) markSection(sections[0]);

// Away from any word, the one that has the focus stays lit.
document.addEventListener("mouseover", ({ target }) => lightUp(target.dataset.group ? target : document.activeElement));
document.addEventListener("focusin", ({ target }) => lightUp(target));
document.addEventListener("focusout", () => lightUp(null));
// Some phones give no focus to text, and report a tap only to an element that listens for it.
document.querySelector("main").addEventListener("click", ({ target }) => lightUp(target));
