// The options of a search. Each is a field of the address, named as on the command line.

import { navigate } from "../address.js";
import { button, toggle } from "../controls.js";
import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { pickFilms } from "../library/films.js";
import { state } from "../store.js";
import { whereControl } from "../study/facts.js";
import { stickmenSwitch } from "./stickmen.js";

const isListing = () => !state.address.has("show");

/** A drop-down list for a field. `choices` are [value, text], and the first, with no value, is the default. */
function menu(field, label, choices, applies = () => true) {
  const onchange = () => navigate({ [field]: element.value });
  const options = choices.map(([value, text]) => h("option", { value }, text));
  const fromAddress = h("option"); // for a value that the list does not offer
  const element = h("select.chip", { name: field, "aria-label": label, onchange });
  return {
    element,
    draw(search) {
      const value = state.address.get(field) ?? "";
      const isOffered = choices.some(([each]) => each === value);
      fromAddress.value = value;
      fill(element, options, !isOffered && fill(fromAddress, `${label}: ${value}`));
      if (element.value !== value) element.value = value;
      element.classList.toggle("set", Boolean(value));
      element.hidden = !applies(search);
    },
  };
}

/** A switch for a field that is "on" or absent. */
function flag(field, label, applies) {
  const element = toggle(label, (isOn) => navigate({ [field]: isOn && "on" }));
  return {
    element,
    draw(search) {
      element.on = state.address.has(field);
      element.hidden = !applies(search);
    },
  };
}

/** Until the user sets it, this shows the server's default for the query. */
function mirrorSwitch() {
  const element = toggle("Mirror images", (isOn) => navigate({ mirror: isOn ? "on" : "off" }));
  const isOn = (search) =>
    state.address.has("mirror") ? state.address.get("mirror") === "on" : (search?.query.mirror ?? true);
  return { element, draw: (search) => (element.on = isOn(search)) };
}

function filmsButton() {
  const chosen = (search) =>
    state.address.getAll("film").filter((key) => !search?.removed_films.includes(key));
  let keys = [];
  const element = button("chip", "film", "", async () => {
    const picked = await pickFilms(keys);
    if (picked) navigate({ film: picked });
  });
  return {
    element,
    draw(search) {
      keys = chosen(search);
      fill(element.lastChild, keys.length ? plural(keys.length, "film") : "All films");
      element.classList.toggle("set", keys.length > 0);
    },
  };
}

const PARTS = [
  ["", "Visible limbs"],
  ["upper", "Upper body"],
  ["full", "Whole body"],
  ["arms", "Arms"],
  ["legs", "Legs"],
  ["left-arm", "Left arm"],
  ["right-arm", "Right arm"],
];
const PER_FILM = [
  ["", "No limit per film"],
  ...["1", "2", "3", "5", "10"].map((n) => [n, `At most ${n} per film`]),
];
const FACINGS = [
  ["", "Facing any way"],
  ["front", "From the front"],
  ["side", "From the side"],
  ["back", "From behind"],
];
const SIZES = [
  ["", "Any shot size"],
  ["close", "Close: no hips"],
  ["medium", "Medium: no knees"],
  ["full", "Full figure"],
];
const LENGTHS = [["", "Any length"], ...["0.5", "1", "2", "5", "10"].map((s) => [s, `At least ${s} s`])];
const ORDERS = [
  ["", "Closest first"],
  ["time", "In time order"],
  ["nearest", "From pose to pose"],
];

/** Make the bar of options. Its `draw(search)` takes the server's reply to the search, if there is one. */
export function optionsBar() {
  const controls = [
    menu("parts", "Body parts", PARTS, () => !state.address.has("classifier")),
    menu("facing", "Facing", FACINGS),
    menu("size", "Shot size", SIZES),
    menu("min-seconds", "Least length", LENGTHS),
    filmsButton(),
    whereControl(),
    menu("per-film", "Hits from each film", PER_FILM, isListing),
    menu("order", "Order", ORDERS, isListing),
    mirrorSwitch(),
    flag("framing", "Same framing", () => state.address.has("moment") || state.address.has("frame")),
    flag("other-shots", "Other shots only", () => state.address.has("moment") && isListing()),
    stickmenSwitch(),
  ];
  const elements = controls.map((control) => control.element);
  return {
    element: h(".options.chips", { role: "group", "aria-label": "Options" }, elements),
    draw: (search) => controls.forEach((control) => control.draw(search)),
  };
}
