// One hit in the grid.

import { searchFor } from "../address.js";
import { iconButton } from "../controls.js";
import { fill, h, onKeys } from "../dom.js";
import { formatDuration, formatTime, joinDetails } from "../format.js";
import { icon } from "../icons.js";
import { thumbnail } from "../thumbnails.js";
import { isMarkable, markOf, setMark } from "./marks.js";
import { isTicked, tick } from "./results.js";

const FILM_STATES = { offline: "offline", changed: "changed since it was indexed" };

export const moreLike = (hit) =>
  searchFor({ moment: hit.as_query }, { poses: hit.people.map(({ points }) => points) });

/** A hit's film and time. */
export const hitTitle = ({ film, time }) =>
  film.rate ? `${film.name} at ${formatTime(time, 1)}` : film.name;

/** Make a hit's card. Its `.draw(hit, threshold)` shows the same moment in a new ranking. */
export function hitCard(hit, onplay) {
  const [name, score, details] = [
    h("span.name"),
    h("span.score", { title: "Score, from 0 to 1" }),
    h("span.details"),
  ];
  const onchange = () => tick(hit, box.checked);
  const box = h("input", { type: "checkbox", tabindex: -1, "aria-label": "Tick for export", onchange });
  const like = () => moreLike(hit);
  const right = () => setMark(hit, markOf(hit) === "right" ? null : "right");
  const wrong = () => setMark(hit, "wrong");
  const rightButton = iconButton("right", "Right", right, { tabindex: -1, "data-verdict": "right" });
  const actions = h(
    ".actions",
    {},
    h("button.like", { type: "button", tabindex: -1, onclick: like }, icon("search"), "More like this"),
    isMarkable(hit) && [
      rightButton,
      iconButton("wrong", "Wrong", wrong, { tabindex: -1, "data-verdict": "wrong" }),
    ],
  );
  const playButton = h(
    "button.open",
    { type: "button", "aria-label": `Play ${hitTitle(hit)}`, onclick: () => onplay(hit) },
    thumbnail(hit),
  );
  const card = h(
    "article.card",
    {},
    h(".picture", {}, playButton, h("label.choose", { title: "Tick for export" }, box), actions),
    h(".caption", {}, name, score, details),
  );
  onKeys(card, { m: like, x: () => box.click(), ...(isMarkable(hit) && { y: right, n: wrong }) });

  function draw(ranked, threshold) {
    hit = ranked;
    const { film, time, start, end, mirrored } = hit;
    const when = film.rate ? [formatTime(time, 1), formatDuration(Math.max(end - start, 0.1))] : "Picture";
    fill(name, film.name).title = hit.path;
    fill(details, joinDetails(when, mirrored && "mirrored", FILM_STATES[film.state]));
    fill(score, hit.score.toFixed(2)).classList.toggle("close", hit.score >= threshold);
    rightButton.ariaPressed = markOf(hit) === "right";
    box.checked = isTicked(hit);
  }

  return Object.assign(card, { draw, playButton });
}
