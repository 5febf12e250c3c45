// The hits of the search in the address, and which of them are ticked.

import { queryKey, searchFields } from "../address.js";
import { resource } from "../resource.js";
import { state, update } from "../store.js";

const PAGE_SIZE = 24;

const searches = resource("search", { keep: 8 });

/** False after a picture or the camera has shown nobody to search for. */
export const hasQuery = () => !state.address.has("from") || state.address.has("points");

/**
 * Return `{ value, error, isLoading }` for the search in the address. While it loads, `value` is the last reply for
 * the same query, or for a pose that is being dragged, if there is one.
 */
export function currentSearch() {
  if (!hasQuery()) return {};
  const reply = searches.get({ address: searchFields(), top: state.listed[queryKey()] ?? PAGE_SIZE });
  const before = reply.previous && new URLSearchParams(reply.previous.request.address);
  const isFollowing =
    state.isLive && before?.has("points") && before.get("from") === state.address.get("from");
  return before && (isFollowing || queryKey(before) === queryKey())
    ? { ...reply, value: reply.previous.value }
    : reply;
}

export const retrySearch = searches.retry;

export function listMore() {
  const { value, isLoading } = currentSearch();
  if (value?.has_more && !isLoading)
    update({ listed: { ...state.listed, [queryKey()]: value.hits.length + PAGE_SIZE } });
}

/** Whether two hits are one moment. A new ranking may move its best frame and its bounds. */
const isSameMoment = (old, hit) =>
  old.people[0].track === hit.people[0].track && hit.start <= old.time && old.time <= hit.end;

const ticks = () => state.ticked[queryKey()] ?? [];

export const isTicked = (hit) => ticks().some((old) => isSameMoment(old, hit));

export const setTicks = (hits) => update({ ticked: { ...state.ticked, [queryKey()]: hits } });

export function tick(hit, isOn) {
  const others = ticks().filter((old) => !isSameMoment(old, hit));
  setTicks(isOn ? [...others, hit] : others);
}

/** The ticked hits as `{ listed, unlisted }`. One stays ticked when an option takes it off the list. */
export function tickedHits() {
  const hits = currentSearch().value?.hits ?? [];
  const unlisted = ticks().filter((old) => !hits.some((hit) => isSameMoment(old, hit)));
  return { listed: hits.filter(isTicked), unlisted };
}

/** Drop every query's ticks in films that have left the library. */
export function untickFilms(keys) {
  const removed = new Set(keys);
  const kept = (hits) => hits.filter(({ film }) => !removed.has(film.key));
  update({
    ticked: Object.fromEntries(Object.entries(state.ticked).map(([query, hits]) => [query, kept(hits)])),
  });
}
