// Polling the server for what the library holds, how indexing is getting on, and the library's revision.
//
// The revision changes with anything that is stored, and when a file can or can no longer be reached.

import { call } from "./api.js";
import { state, update } from "./store.js";

const [BUSY_INTERVAL, IDLE_INTERVAL] = [700, 1500]; // milliseconds

let [sent, received] = [0, 0];
let reconnections = 0;
let timer = null;

/** Whether this page's server has files to add. */
export const isIndexing = () => state.isConnected && Boolean(state.status.indexing?.queue.length);

/** Whether the library has grown since the results on the screen were found. */
export const isBehind = () => state.revision !== state.status.revision;

/** Search and count again in the library as it is now. */
export const catchUp = () => update({ revision: state.status.revision });

/** Ask for the status now, and again after an interval. */
async function refreshStatus() {
  const number = ++sent;
  const status = await call("status").catch(() => null);
  if (number < received) return;
  received = number;
  if (status) accept(status);
  else if (state.isConnected) update({ isConnected: false });
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refreshStatus, status?.is_locked ? BUSY_INTERVAL : IDLE_INTERVAL);
}

function accept(status) {
  if (!state.isConnected) reconnections += 1; // so that the requests which failed meanwhile are sent again
  status.revision += `/${reconnections}`;
  if (JSON.stringify(status) === JSON.stringify(state.status)) return;
  // An indexer stores something every second or so. Results would shift under the pointer if they followed it.
  const shouldWait = status.is_locked && state.isConnected && state.revision !== null;
  update({ status, isConnected: true, revision: shouldWait ? state.revision : status.revision });
}

/** Make a call that changes the library, and return its reply once the page knows the new revision. */
export async function changeLibrary(name, fields) {
  const reply = await call(name, fields);
  await refreshStatus();
  catchUp();
  return reply;
}

/** Get the first status, and keep it fresh for as long as the page can be seen. */
export async function connect() {
  accept(await call("status"));
  timer = setTimeout(refreshStatus, BUSY_INTERVAL);
  addEventListener("focus", refreshStatus);
  document.addEventListener("visibilitychange", refreshStatus);
}
