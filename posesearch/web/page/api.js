// Calling the server. A failure is an Error whose message can be shown as it is.

import { sentence } from "./words.js";

/** The response to a call with an object of keywords, or with a file. */
export async function request(name, body = {}) {
  const response = await fetch(`api/${name}`, {
    method: "POST",
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new Error("posesearch is not running. Start it again with “posesearch serve”.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: "that failed; the terminal says why" }));
  throw new Error(sentence(error));
}

export const call = async (name, body) => (await request(name, body)).json();

/** A task that runs once at a time. Of the calls made meanwhile, only the last runs next. */
export function latest(task) {
  let next = null;
  let running = false;
  return async (...parameters) => {
    next = parameters;
    if (running) return;
    running = true;
    try {
      while (next) {
        const now = next;
        next = null;
        await task(...now);
      }
    } finally {
      running = false;
    }
  };
}
