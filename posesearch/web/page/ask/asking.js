// The panel with the four ways to ask.

import { address, subject } from "../address.js";
import { segments } from "../controls.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { cameraWay } from "./camera.js";
import { figureWay } from "./figure.js";
import { filmWay } from "./film.js";
import { pictureWay } from "./picture.js";

/** A way has an `element`, and may have `enter`, `leave`, `show(query)` and `owns()`: whether it asked this. */
export function askingPanel() {
  const ways = {
    figure: figureWay(),
    picture: pictureWay(() => open("picture")),
    film: filmWay(),
    camera: cameraWay(),
  };
  const names = { figure: "Figure", picture: "Picture", film: "Film", camera: "Camera" };
  const labels = Object.entries(names).map(([name, text]) => [name, [icon(name), text]]);
  const tabs = segments("Ways to ask", Object.fromEntries(labels), (name) => open(name, true));
  const body = h(".way");
  let [current, shown, query] = [null, null, null];

  function open(name, byHand = false) {
    if (current === ways[name]) return;
    current?.leave?.();
    current = ways[name];
    tabs.value = name;
    fill(body, current.element);
    if (byHand) current.enter?.(query);
  }

  open("figure");
  return {
    element: h("aside.asking", { "aria-label": "What to search for" }, tabs, body),
    leave: () => current.leave?.(),

    scrub(film) {
      shown = subject();
      open("film");
      ways.film.begin(film);
    },

    /** Show whom the address asks for, in the way that suits it. */
    show(answered) {
      query = answered;
      if (subject() === shown) return;
      shown = subject();
      if (current.owns?.()) return;
      open(address.has("moment") ? "film" : ways.picture.owns() ? "picture" : "figure");
      current.show?.(query);
    },
  };
}
