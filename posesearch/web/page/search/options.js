// The options of a search. Each is a field of the address, named as on the command line.

import { address, go } from "../address.js";
import { button, toggle } from "../controls.js";
import { h } from "../dom.js";
import { pickFilms } from "../library/films.js";
import { counted } from "../words.js";

const MENUS = [
  [
    "parts",
    "Body parts",
    [
      ["", "Visible limbs"],
      ["upper", "Upper body"],
      ["full", "Whole body"],
      ["arms", "Arms"],
      ["legs", "Legs"],
      ["left-arm", "Left arm"],
      ["right-arm", "Right arm"],
    ],
  ],
  [
    "per-film",
    "Hits from each film",
    [
      ["", "No limit per film"],
      ...["1", "2", "3", "5", "10"].map((count) => [count, `At most ${count} per film`]),
    ],
  ],
  [
    "order",
    "Order",
    [
      ["", "Closest first"],
      ["time", "In time order"],
    ],
  ],
];

function menu([field, label, choices]) {
  const options = choices.map(([value, text]) => h("option", { value }, text));
  return h(
    "select.chip",
    { name: field, "aria-label": label, onchange: ({ target }) => go({ [field]: target.value }) },
    options,
  );
}

export function optionsBar() {
  const menus = MENUS.map(menu);
  const [parts, perFilm, order] = menus;
  const mirror = toggle("Mirror images", (on) => go({ mirror: on ? "on" : "off" }));
  const otherShots = toggle("Other shots only", (on) => go({ "other-shots": on && "on" }));
  const films = button("chip", "film", "", async () => {
    const keys = await pickFilms(address.getAll("film"));
    if (keys) go({ film: keys });
  });
  return {
    element: h(
      ".options.chips",
      { role: "group", "aria-label": "Options" },
      parts,
      films,
      perFilm,
      order,
      mirror,
      otherShots,
    ),

    show(query) {
      for (const each of menus) {
        each.value = address.get(each.name) ?? "";
        each.classList.toggle("set", address.has(each.name));
      }
      const chosen = address.getAll("film").length;
      films.lastChild.textContent = chosen ? counted(chosen, "film") : "All films";
      films.classList.toggle("set", chosen > 0);
      mirror.on = address.has("mirror") ? address.get("mirror") === "on" : (query?.mirror ?? true);
      otherShots.on = address.has("other-shots");
      parts.hidden = address.has("classifier");
      perFilm.hidden = order.hidden = address.has("show");
      otherShots.hidden = !query?.film || address.has("show");
    },
  };
}
