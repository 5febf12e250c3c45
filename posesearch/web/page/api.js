// Calling the server. A failure is an Error whose message can be shown as it is.

import { sentence } from "./format.js";

export const NOT_RUNNING = "posesearch is not running. Start it again with “posesearch serve”.";

/** Send an object of arguments, or a file's content, to a server call and return the Response. */
export async function request(name, body = {}) {
  const isBinary = body instanceof Blob || body instanceof ArrayBuffer;
  const options = { method: "POST", body: isBinary ? body : JSON.stringify(body) };
  const response = await fetch(`api/${name}`, options).catch(() => {
    throw new Error(NOT_RUNNING);
  });
  if (response.ok) return response;
  const { error, ...details } = await response
    .json()
    .catch(() => ({ error: "that failed; the terminal says why" }));
  throw Object.assign(new Error(sentence(error)), details);
}

/** Like `request`, but return the reply's JSON. */
export const call = async (name, body) => (await request(name, body)).json();
