// Requests to the server. Each returns the JSON answer, or throws an error that is fit to show.

const MAX_FILE_BYTES = 100_000_000; // The server has the same limit, in schemas.py.

/** Sends a request and returns its parsed JSON answer. */
async function fetchJson(path, request) {
  const response = await fetch(path, request).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The server cannot be reached. Your work is safe in this browser.");
  });
  const record = await response.json().catch(() => ({}));
  request?.signal?.throwIfAborted();
  if (response.ok) return record;
  const error = new Error(record.detail ?? `The server failed, with status ${response.status}.`);
  throw Object.assign(error, { status: response.status });
}

/** What the server says of its model: its `name`, `identity`, `reviewer`, `can_gloss` and `gloss`. */
export const model = await fetchJson("page/model").catch(() => ({ identity: [] }));

/** Sends a POST request with a JSON body. An AbortSignal may cancel it. */
export function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return fetchJson(path, { method: "POST", body: JSON.stringify(body), headers, signal });
}

/**
 * Uploads files, given as an object with a File for each role.
 * The body is their bytes end to end, and the query lists the options and each file's size.
 */
export async function upload(path, filesByRole, options, signal) {
  const entries = Object.entries(filesByRole).filter(([, file]) => file);
  const body = new Blob(entries.map(([, file]) => file));
  if (body.size > MAX_FILE_BYTES) throw new Error("The page takes files of 100 MB at most.");
  const files = entries.map(([role, { name, size }]) => ({ role, name, size }));
  const query = new URLSearchParams({ options: JSON.stringify({ ...options, files }) });
  return fetchJson(`${path}?${query}`, { method: "POST", body, signal });
}

/**
 * Copies chosen files, given by role, into memory, except any that is too large to upload.
 * The browser can no longer read an original once another program has saved over it. The error then has its `role`.
 */
export async function copyIntoMemory(filesByRole) {
  const copies = {};
  for (const [role, file] of Object.entries(filesByRole)) {
    try {
      copies[role] = file.size > MAX_FILE_BYTES ? file : new File([await file.arrayBuffer()], file.name);
    } catch {
      throw Object.assign(
        new Error(`${file.name} has changed or moved since you chose it. Choose it again.`),
        { role },
      );
    }
  }
  return copies;
}
