// Hiding the stickmen, which cover the very hands that the user must judge.

import { navigate } from "../address.js";
import { toggle } from "../controls.js";
import { state } from "../store.js";

export const showsStickmen = () => state.address.get("stickmen") !== "off";

export const toggleStickmen = () => navigate({ stickmen: showsStickmen() && "off" }, { replace: true });

/** Make a switch for the stickmen on frames, in the results and the player alike. */
export function stickmenSwitch() {
  const element = toggle("Stickmen", toggleStickmen);
  function draw() {
    element.on = showsStickmen();
    document.body.classList.toggle("no-stickmen", !showsStickmen());
  }
  return { element, draw };
}
