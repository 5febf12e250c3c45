// The address after "#" holds the search and the view, so that they can be bookmarked and Back undoes a step.
//
// Its fields are of three kinds. Those in QUERY say what is searched for, and those in DISPLAY what is shown.
// Any other is an option or a mark, which the server reads (params.py).

import { parseMoment } from "./format.js";
import { packPose, showsParts } from "./skeleton.js";
import { beginAction, state, update } from "./store.js";

const QUERY = ["pose", "points", "moment", "classifier", "from", "frame", "title"];
const DISPLAY = ["view", "show", "stickmen", "min-score", "by", "unit", "sample"];
const TIED_TO_QUERY = ["right", "wrong", "min-score"];
const FIRST_POSE = "hips";

const select = (address, keep) => String(new URLSearchParams([...address].filter(([name]) => keep(name))));

/** The fields that say what is searched for, as text. */
export const queryKey = (address = state.address) =>
  select(new URLSearchParams(address), (name) => QUERY.includes(name));

/** The fields that decide which hits there are, and any others that are named, as text for the server. */
export const searchFields = (...others) =>
  select(state.address, (name) => !DISPLAY.includes(name) || others.includes(name));

/**
 * Change some fields of the address: a list repeats a field, and null or "" drops it.
 *
 * @param replace Make no new step for Back.
 * @param isLive The change is one of many, as in a drag. It reaches the history with the next ordinary one.
 */
export function navigate(changes, { replace = false, isLive = false } = {}) {
  const address = new URLSearchParams(state.address);
  for (const [name, value] of Object.entries(changes)) {
    address.delete(name);
    for (const each of [value].flat()) if (each) address.append(name, each);
  }
  if (address.get("view") !== state.address.get("view")) pendingScroll = 0;
  else if (!isLive && queryKey(address) !== queryKey() && !state.isLive) pendingScroll = 0;
  const hash = `#${String(address).replace(/%(40|3A)/g, decodeURIComponent)}`;
  if (!isLive && hash !== location.hash) {
    if (!replace) entry = newEntry();
    history[replace ? "replaceState" : "pushState"](entry, "", hash);
  }
  adopt(address, isLive);
}

/**
 * Search for something else. Marks are dropped and options stay, but for body parts that it does not show.
 *
 * @param query Fields of the address.
 * @param poses The poses that are searched for, if they are known.
 */
export function searchFor(query, { poses = [], isLive = false } = {}) {
  const dropped = [...QUERY, ...TIED_TO_QUERY, "view"];
  if (!poses.every((points) => showsParts(points, state.address.get("parts")))) dropped.push("parts");
  navigate({ ...blank(dropped), ...query }, { isLive });
}

/** Search for something else, with no options. */
export const searchAfresh = (query = { pose: FIRST_POSE }) =>
  navigate({ ...blank([...state.address.keys()]), ...query });

const blank = (names) => Object.fromEntries(names.map((name) => [name, null]));

/** Put an address into the store, together with all that follows from it. */
function adopt(address, isLive = false) {
  beginAction();
  if (!queryKey(address)) address.set("pose", FIRST_POSE);
  const panel = queryKey(address) === queryKey() ? {} : panelFor(address);
  const revision = isLive ? state.revision : state.status.revision;
  update({ address, isLive, revision, ...panel });
}

/** The state of the query panel that shows a new query. */
function panelFor(address) {
  const [moment, points] = [parseMoment(address.get("moment")), address.getAll("points")];
  const pairing = (moment?.numbers ?? points).length > 1 ? { first: null } : null;
  const common = { pairing, player: null };
  if (moment) return { ...common, input: "film", film: { ...moment, center: moment.time } };
  const inPicture = state.picture?.people?.map((person) => packPose(person.points)) ?? [];
  const isAtHand = {
    picture: points.every((each) => inPicture.includes(each)),
    camera: state.input === "camera" && state.camera.phase === "on",
  };
  return { ...common, input: isAtHand[address.get("from")] === true ? address.get("from") : "figure" };
}

// The browser would restore the scroll position before the results are there, so the page does it itself.
const scrollPositions = new Map();
const newEntry = () => Math.random();
let entry = null;
let pendingScroll = null;

/** A view calls this once its content is drawn: a new search starts at the top, and Back returns to its place. */
export function restoreScroll() {
  if (pendingScroll !== null) scrollTo(0, pendingScroll);
  pendingScroll = null;
}

function readLocation() {
  entry = history.state ?? newEntry();
  history.replaceState(entry, "");
  pendingScroll = scrollPositions.get(entry) ?? 0;
  update({ player: null });
  adopt(new URLSearchParams(location.hash.slice(1)));
}

/** Read the address now, and after Back and Forward. */
export function followLocation() {
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => pendingScroll === null && scrollPositions.set(entry, scrollY));
  addEventListener("popstate", readLocation);
  readLocation();
}
