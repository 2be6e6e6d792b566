// Tells which of the chosen files is the text, which its translation, and which its links.

const SAMPLE_BYTES = 10_000; // A judgement: so much of a file is looked at.
const GIZA_FIRST_LINE = /^# Sentence pair/;
// A sentence has at most 4,096 words, so an index has at most four digits.
const PHARAOH_LINE = /^(\S+\t|\d+ )?(\d{1,4}[-p?]\d{1,4}(\s+|$))+$/;
const NAACL_LINE = /^\d+ \d+ \d+( [SP])?( [\d.]+)?$/;
const ID_WITHOUT_LINKS = /^\S+\t$|^\d+\s*$/;

/** Returns a promise of whether every line at the start of a file holds word links, and none holds text. */
async function isLinkFile(file) {
  const lines = (await file.slice(0, SAMPLE_BYTES).text()).split(/\r?\n/);
  if (file.size > SAMPLE_BYTES && lines.length > 1) lines.pop(); // The sample ends inside this line.
  const filledLines = lines
    .filter((line) => line.trim() && !ID_WITHOUT_LINKS.test(line))
    .map((line) => line.trim());
  if (!filledLines.length) return false;
  if (GIZA_FIRST_LINE.test(filledLines[0])) return true;
  return [PHARAOH_LINE, NAACL_LINE].some((pattern) => filledLines.every((line) => pattern.test(line)));
}

/** Returns a promise of an object with the `text`, `translation` and `links` that are among the files. */
export async function filesByRole(files) {
  const areLinkFiles = await Promise.all(files.map(isLinkFile));
  const [text, translation, ...moreTexts] = files.filter((_, index) => !areLinkFiles[index]);
  const [links, ...moreLinks] = files.filter((_, index) => areLinkFiles[index]);
  if (moreTexts.length || moreLinks.length)
    throw new Error("Choose one text, with its translation and its links at most.");
  return Object.fromEntries(Object.entries({ text, translation, links }).filter(([, file]) => file));
}
