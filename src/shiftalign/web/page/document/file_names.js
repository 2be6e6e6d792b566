// Names the files that are downloaded from the open document.

import { languageOf, opened } from "./current.js";
import { SOURCE } from "./rows.js";

const COMPRESSION_SUFFIX = /\.(gz|bz2|xz|zst)$/i;
const TYPE_SUFFIX = /\.[a-z][a-z0-9]{0,9}$/i; // It starts with a letter, so the ".2" of "v1.2" is none.

/** Returns the name of the open document's first file, without any suffix of compression. */
export function plainFileName() {
  const name = opened.files.text?.name ?? opened.description.name.split(" + ")[0];
  return name.replace(COMPRESSION_SUFFIX, "");
}

/** Returns the suffix that tells the type of the open document's first file, such as ".docx". */
export function typeSuffix() {
  return TYPE_SUFFIX.exec(plainFileName())?.[0] ?? "";
}

/** Returns that file's name without its type and its language, so that "guide.en.md" gives "guide". */
export function fileStem() {
  const stem = plainFileName().replace(TYPE_SUFFIX, "");
  const languageSuffix = `.${languageOf(SOURCE)}`;
  return stem.endsWith(languageSuffix) ? stem.slice(0, -languageSuffix.length) : stem;
}
