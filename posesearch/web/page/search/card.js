// One hit in the grid.

import { ask } from "../address.js";
import { iconButton } from "../controls.js";
import { h, onKeys } from "../dom.js";
import { icon } from "../icons.js";
import { still } from "../stills.js";
import { clock, duration } from "../words.js";
import { mark } from "./marks.js";

export const moreLike = (hit) => ask({ moment: hit.again });

/** Marks teach a pose: not a movement, nor how two people stand. */
export const isMarkable = (hit) => hit.people.length === 1 && !hit.moving;

export const place = ({ film, time }) => (film.rate ? `${film.name} at ${clock(time, 1)}` : film.name);

/** Its `.update(hit, like)` shows a new ranking of the same moment; `like` is the score of a close match. */
export function hitCard(hit, onplay, onchoose) {
  const [score, details] = [h("span.score", { title: "Score, from 0 to 1" }), h("span.details")];
  const box = h("input", {
    type: "checkbox",
    tabindex: -1,
    "aria-label": "Choose for export",
    onchange: onchoose,
  });
  const [like, right, wrong] = [
    () => moreLike(card.hit),
    () => mark(card.hit, "right"),
    () => mark(card.hit, "wrong"),
  ];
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
  const picture = h(
    "button.open",
    { type: "button", "aria-label": `Play ${place(hit)}`, onclick: () => onplay(card.hit) },
    still(hit),
  );
  const card = h(
    "article.card",
    {},
    h(".picture", {}, picture, h("label.choose", { title: "Choose for export" }, box), actions),
    h(".caption", {}, h("span.name", { title: hit.path }, hit.film.name), score, details),
  );
  const press = (verdict) => () => actions.querySelector(`[data-verdict=${verdict}]`)?.click();
  onKeys(card, { m: like, y: press("right"), n: press("wrong"), x: () => box.click() });

  function update(latest, closeFrom) {
    card.hit = latest;
    const { film, time, start, end, mirrored, offline } = latest;
    const when = film.rate ? [clock(time, 1), duration(Math.max(end - start, 0.1))] : ["Picture"];
    details.textContent = [...when, mirrored && "mirrored", offline && "offline"].filter(Boolean).join(" · ");
    score.textContent = latest.score.toFixed(2);
    score.classList.toggle("close", latest.score >= closeFrom);
    rightButton.ariaPressed = Boolean(latest.right);
  }

  return Object.assign(card, { update, box, picture });
}
