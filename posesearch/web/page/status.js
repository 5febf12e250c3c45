// What the library holds, and how indexing is getting on.

import { call, latest } from "./api.js";

const BUSY_POLL = 700; // milliseconds

export let status = await call("status");
const listeners = [];
let timer = null;

export const isIndexing = () => Boolean(status.indexing?.waiting.length);

/** The listener is told whether the library's content has changed. */
export const onStatus = (listener) => listeners.push(listener);

const content = () => [status.files, status.poses, status.seconds, isIndexing()].join();

/** Ask now, and again soon for as long as files are being added. */
export const refreshStatus = latest(async () => {
  clearTimeout(timer);
  const before = content();
  status = await call("status").catch(() => status);
  for (const listener of listeners) listener(content() !== before);
  if (isIndexing()) timer = setTimeout(refreshStatus, BUSY_POLL);
});

addEventListener("focus", () => refreshStatus());
if (isIndexing()) refreshStatus();
