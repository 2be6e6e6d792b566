// Requests. Each gives the answer, or throws an error that is fit to show.

const MAX_FILE_BYTES = 100_000_000;

async function answer(path, request) {
  const response = await fetch(path, request).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The server cannot be reached. Your corrections are safe.");
  });
  const record = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(record.detail ?? `The server failed, with status ${response.status}.`);
  return record;
}

export const get = (path) => answer(path);

export const post = (path, body, signal) =>
  answer(path, { method: "POST", body: JSON.stringify(body), headers: { "Content-Type": "application/json" }, signal });

/** `files` has a File for each role. Their bytes go end to end. */
export async function send(path, files, options, signal) {
  const given = Object.entries(files).filter(([, file]) => file);
  const body = new Blob(given.map(([, file]) => file));
  if (body.size > MAX_FILE_BYTES) throw new Error("The page takes files of 100 MB at most.");
  const listed = given.map(([role, { name, size }]) => ({ role, name, size }));
  const query = new URLSearchParams({ options: JSON.stringify({ ...options, files: listed }) });
  return answer(`${path}?${query}`, { method: "POST", body, signal });
}

/** The same bytes in memory. The browser's hold on a chosen file ends when that is saved again. */
export async function copyOf(file) {
  return file && file.size <= MAX_FILE_BYTES ? new File([await file.arrayBuffer()], file.name) : file;
}
