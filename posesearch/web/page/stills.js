// Frames of films with their stickmen. A stickman shows at once; its frame follows when it is in view.

import { svg } from "./dom.js";
import { bounds, clamp } from "./skeleton.js";
import { stickman } from "./stickman.js";

const SHAPE = 3 / 2;
const MOST_TRIM = 1.2; // by which a figure or frame may overflow a card, so that it has no bars
const MOST_ZOOM = 2;
// Of a browser's six connections, one stays free for searching.
const AT_ONCE = Math.min(navigator.hardwareConcurrency + 1, 5);

const waiting = new Set();
let [loading, isYielding] = [0, false];

export const stillAddress = (film, time) => `stills/${film.key}/${time.toFixed(3)}`;

const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) waiting[isIntersecting ? "add" : "delete"](target);
    loadSome();
  },
  { rootMargin: "300px" },
);

/** Stop waiting for the frames of an element that has left the page for good. */
export function discard(element) {
  for (const each of element.querySelectorAll(".still")) (observer.unobserve(each), waiting.delete(each));
  element.remove();
}

/** While a search runs or a joint is dragged, frames are decoded one at a time, and leave it the other cores. */
export function yieldToSearch(isOn) {
  isYielding = isOn;
  loadSome();
}

function loadSome() {
  for (const element of waiting) {
    if (loading >= (isYielding ? 1 : AT_ONCE)) return;
    waiting.delete(element);
    if (!element.isConnected) continue;
    observer.unobserve(element);
    loading += 1;
    element.load().then((outcome) => {
      element.classList.add(outcome);
      loading -= 1;
      loadSome();
    });
  }
}

/** The part of a frame to show: as much as fills the card, closer for small figures, more for tall ones. */
function framing(film, poses) {
  const whole = [0, 0, film.width, film.height];
  const [x, y, width, height] = poses.length ? bounds(poses, 0.45) : whole;
  const filling = Math.min(film.width, film.height * SHAPE);
  const needed = Math.max(Math.min(width, film.width), Math.min(height, film.height) * SHAPE);
  const wide = needed > filling * MOST_TRIM ? needed : clamp(needed * 1.25, filling / MOST_ZOOM, filling);
  const corner = (middle, extent, side) =>
    extent > side ? (side - extent) / 2 : clamp(middle - extent / 2, 0, side - extent);
  return [
    corner(x + width / 2, wide, film.width),
    corner(y + height / 2, wide / SHAPE, film.height),
    wide,
    wide / SHAPE,
  ];
}

export function still({ film, time, people = [] }) {
  const poses = people.map((person) => person.points);
  const image = svg("image", { width: film.width, height: film.height, preserveAspectRatio: "none" });
  const view = {
    viewBox: framing(film, poses).join(" "),
    preserveAspectRatio: "xMidYMid slice",
    "aria-hidden": "true",
  };
  const element = svg("svg.still", view, image, poses.map(stickman));
  element.load = () =>
    new Promise((resolve) => {
      image.addEventListener("load", () => resolve("loaded"));
      image.addEventListener("error", () => resolve("missing"));
      image.setAttribute("href", stillAddress(film, time));
    });
  observer.observe(element);
  return element;
}

/** Past a feature film's titles, and well inside a clip. */
export const posterTime = (film) => Math.min(film.seconds / 3, 300);

export const poster = (film) => still({ film, time: posterTime(film) });
