// Small controls that several views use.

import { h } from "./dom.js";
import { icon } from "./icons.js";

export const button = (kind, picture, text, onclick) =>
  h(`button.${kind}`, { type: "button", onclick }, picture && icon(picture), h("span", {}, text));

export const iconButton = (picture, label, onclick, attributes = {}) =>
  h(
    "button.round",
    { type: "button", title: label, "aria-label": label, onclick, ...attributes },
    icon(picture),
  );

/** Buttons of which one is pressed. `options` maps each value to its content; set `.value` to show one. */
export function segments(label, options, onchoose) {
  const buttons = Object.entries(options).map(([value, content]) =>
    h("button", { type: "button", value, onclick: () => onchoose(value) }, content),
  );
  return Object.defineProperty(h(".segments", { role: "group", "aria-label": label }, buttons), "value", {
    set: (value) => buttons.forEach((each) => (each.ariaPressed = each.value === value)),
  });
}

/** A chip that is on or off, as its `.on` says. */
export function toggle(text, onchange) {
  const box = h("input", { type: "checkbox", onchange: () => onchange(box.checked) });
  return Object.defineProperty(h("label.chip", {}, box, text), "on", {
    get: () => box.checked,
    set: (on) => (box.checked = on),
  });
}

/** What stands in place of a list that is empty, loading or failed. */
export const state = (title, text, ...actions) =>
  h(".state", {}, h("h2", {}, title), text && h("p", {}, text), actions);

export const waiting = (text) => h(".state", { role: "status" }, h(".spinner"), h("p", {}, text));
