// Data from the server. A reply is filed under its request and the library's revision, and is found only by
// asking for the same again. So a late reply cannot replace a newer one, and none outlives a change of the library.

import { call } from "./api.js";
import { state, update } from "./store.js";

/**
 * Make a source of replies for `draw` functions. It has one request under way at a time; when that ends, the
 * page is drawn again, which sends whatever request is wanted by then.
 *
 * @param source The name of a server call, or an async function of the request.
 * @param keep How many replies to remember, so that Back needs no request.
 * @param isLive Tells whether to follow every step of indexing, not only `state.revision`.
 */
export function resource(source, { keep = 1, isLive = () => false } = {}) {
  const load = typeof source === "string" ? (request) => call(source, request) : source;
  const replies = new Map();
  let failure = null;
  let latest = null;
  let isBusy = false;

  async function send(key, request) {
    isBusy = true;
    try {
      latest = { request, value: await load(request) };
      replies.set(key, latest);
      if (replies.size > keep + 1) replies.delete(replies.keys().next().value);
    } catch (error) {
      failure = { key, error };
    }
    isBusy = false;
    update();
  }

  return {
    /**
     * Return `{ value }`, `{ error }` or `{ isLoading }` for a request, and send it if it is new. While it loads,
     * `previous` is the last `{ request, value }`, which a view may go on showing if that misleads nobody.
     */
    get(request = {}) {
      const key = JSON.stringify([request, isLive() ? state.status.revision : state.revision]);
      if (replies.has(key)) {
        latest = replies.get(key);
        return { value: latest.value };
      }
      if (failure?.key === key) return { error: failure.error };
      failure = null;
      if (!isBusy) send(key, request);
      return { isLoading: true, previous: latest };
    },

    /** Send the request that failed again. */
    retry() {
      failure = null;
      update();
    },
  };
}
