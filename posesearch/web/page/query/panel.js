// The query panel, whose tabs are the four ways to give a pose.

import { segments } from "../controls.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { beginAction, state, update } from "../store.js";
import { cameraInput } from "./camera.js";
import { figureInput } from "./figure.js";
import { filmInput } from "./film.js";
import { pictureInput } from "./picture.js";

export function queryPanel() {
  const inputs = { figure: figureInput(), picture: pictureInput(), film: filmInput(), camera: cameraInput() };
  const labels = Object.entries(inputs).map(([name, { label }]) => [name, [icon(name), label]]);
  const tabs = segments("Search with", Object.fromEntries(labels), (input) => {
    beginAction();
    update({ input, pairing: state.pairing && { first: null } });
  });
  const body = h(".input");
  return {
    element: h("aside.query", { "aria-label": "What to search for" }, tabs, body),
    draw() {
      tabs.value = state.input;
      fill(body, inputs[state.input].element);
      inputs[state.input].draw();
    },
  };
}
