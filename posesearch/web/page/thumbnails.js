// Frames of films with their stickmen. A stickman shows at once; its frame follows when it is near the window.

import { svg } from "./dom.js";
import { boundingBox, clamp } from "./skeleton.js";
import { stickman } from "./stickman.js";
import { state } from "./store.js";

const ASPECT = 3 / 2;
const MAX_OVERFLOW = 1.2; // by which a figure or frame may overflow a card, so that it has no bars
const MAX_ZOOM = 2;
const MAX_REQUESTS = 4; // of a browser's six connections; the others are for searching and the status

const waiting = new Set();
const loading = new Set();
let isYielding = false;

export const frameUrl = (key, time) => `frames/${key}/${time.toFixed(3)}`;

/** A URL for a frame that was missing. A browser would not ask again for the one that failed. */
export const retryUrl = (key, time) => `${frameUrl(key, time)}?${encodeURIComponent(state.status.revision)}`;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) waiting[isIntersecting ? "add" : "delete"](target);
    loadNext();
  },
  { rootMargin: "100%" }, // a window ahead, so that scrolling finds its frames made,
);

/** Stop waiting for the frames of an element that has left the page for good. */
export function discard(element) {
  for (const each of element.querySelectorAll(".thumbnail")) (observer.unobserve(each), waiting.delete(each));
  element.remove();
}

/** While a search runs or a joint is dragged, frames are decoded one at a time, and leave it the other cores. */
export function yieldToSearch(isOn) {
  isYielding = isOn;
  loadNext();
}

/** Ask again for the frames that were missing at an earlier revision: their drive may be back. */
export function retryMissing() {
  for (const element of document.querySelectorAll(".thumbnail.missing")) {
    if (element.triedAt === state.status.revision) continue;
    element.classList.remove("missing");
    observer.observe(element);
  }
}

/** Those of some thumbnails that show in the window, in reading order. */
function inView(elements) {
  const placed = [...elements].map((element) => [element, element.getBoundingClientRect()]);
  return placed
    .filter(([, { top, bottom }]) => bottom > 0 && top < innerHeight)
    .sort(([, a], [, b]) => a.top - b.top || a.left - b.left)
    .map(([element]) => element);
}

/** Decoding is what takes the time, so frames outside the window wait until all inside it have come. */
function loadNext() {
  const limit = isYielding ? 1 : MAX_REQUESTS;
  for (const element of waiting) if (!element.isConnected) waiting.delete(element);
  if (!waiting.size || loading.size >= limit) return;
  const urgent = inView(waiting);
  const next = urgent.length || isYielding || inView(loading).length ? urgent : [...waiting];
  for (const element of next.slice(0, limit - loading.size)) {
    waiting.delete(element);
    observer.unobserve(element);
    loading.add(element);
    const { revision } = state.status;
    element.load().then((outcome) => {
      element.classList.add(outcome);
      element.triedAt = revision;
      if (outcome === "missing") retryMissing();
      loading.delete(element);
      loadNext();
    });
  }
}

/** The part of a frame to show: as much as fills the card, closer for small figures, more for tall ones. */
function crop(film, poses) {
  const whole = [0, 0, film.width, film.height];
  const [x, y, width, height] = poses.length ? boundingBox(poses, 0.45) : whole;
  const filling = Math.min(film.width, film.height * ASPECT);
  const needed = Math.max(Math.min(width, film.width), Math.min(height, film.height) * ASPECT);
  const wide = needed > filling * MAX_OVERFLOW ? needed : clamp(needed * 1.25, filling / MAX_ZOOM, filling);
  const corner = (middle, extent, side) =>
    extent > side ? (side - extent) / 2 : clamp(middle - extent / 2, 0, side - extent);
  return [
    corner(x + width / 2, wide, film.width),
    corner(y + height / 2, wide / ASPECT, film.height),
    wide,
    wide / ASPECT,
  ];
}

/** Make a thumbnail of a hit, or of anything else with a `film`, a `time` and perhaps `people`. */
export function thumbnail({ film, time, people = [] }) {
  const poses = people.map((person) => person.points);
  const image = svg("image", { width: film.width, height: film.height, preserveAspectRatio: "none" });
  const view = {
    viewBox: crop(film, poses).join(" "),
    preserveAspectRatio: "xMidYMid slice",
    "aria-hidden": "true",
  };
  const element = svg("svg.thumbnail", view, image, poses.map(stickman));
  element.load = () =>
    new Promise((resolve) => {
      image.onload = () => resolve("loaded");
      image.onerror = () => resolve("missing");
      image.setAttribute("href", (image.hasAttribute("href") ? retryUrl : frameUrl)(film.key, time));
    });
  observer.observe(element);
  return element;
}

/** The time of the frame that stands for a film: past a feature's titles, and well inside a clip. */
export const posterTime = (film) => Math.min(film.seconds / 3, 300);

export const poster = (film) => thumbnail({ film, time: posterTime(film) });
