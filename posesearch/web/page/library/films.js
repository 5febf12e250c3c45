// A list of the library's files that can be narrowed by name, and the dialogs that choose from it.

import { call, latest } from "../api.js";
import { button, state } from "../controls.js";
import { dialog } from "../dialogs.js";
import { fill, h, whenNear } from "../dom.js";
import { discard, poster } from "../stills.js";
import { clock } from "../words.js";

const PAGE = 60;
const STATES = { offline: "Offline", damaged: "Partly damaged", unfinished: "Unfinished" };

/** `onclick` and `extra` get the film; `extra` gives what lies on its picture. */
export function filmCard(film, onclick, extra) {
  const facts = [film.rate ? clock(film.seconds) : "Picture", `${film.width} × ${film.height}`].join(" · ");
  const badge =
    STATES[film.state] && h(`span.badge.${film.state}`, { title: film.damage }, STATES[film.state]);
  const picture = h(
    "button.open",
    { type: "button", "aria-label": film.name, onclick: () => onclick(film) },
    poster(film),
  );
  return h(
    "article.card",
    {},
    h(".picture", {}, picture, badge, extra?.(film)),
    h(".caption", {}, h("span.name", { title: film.path }, film.name), h("span.details", {}, facts)),
  );
}

/** `card` draws one film, and `onlist` is told how many there are. */
export function filmList(card, { videos = false, onlist } = {}) {
  const filter = h("input.filter", {
    type: "search",
    placeholder: "Find by name or folder",
    "aria-label": "Find by name or folder",
  });
  const [grid, end] = [h(".grid.films"), h("div")];
  let [top, count, cards] = [PAGE, 0, new Map()];

  const refresh = latest(async () => {
    try {
      const found = await call("films", { text: filter.value, videos, top });
      const old = cards;
      cards = new Map(
        found.films.map((film) => [film.key + film.state, old.get(film.key + film.state) ?? card(film)]),
      );
      for (const [key, each] of old) if (!cards.has(key)) discard(each);
      if ([...cards.values()].some((each, place) => grid.children[place] !== each))
        fill(grid, [...cards.values()]);
      count = found.count;
      fill(
        end,
        !count &&
          state(filter.value ? "No file has that name" : `The library has no ${videos ? "films" : "files"}`),
      );
      onlist?.(count);
      watchEnd();
    } catch (error) {
      fill(end, state("The files cannot be listed", error.message));
    }
  });
  const watchEnd = whenNear(end, () => top < count && ((top += PAGE), refresh()));
  filter.addEventListener("input", () => ((top = PAGE), refresh()));

  const everyKey = async () =>
    (await call("films", { text: filter.value, videos, top: count })).films.map(({ key }) => key);
  return { element: h(".scrolling", {}, grid, end), filter, refresh, everyKey };
}

function picker(title, list, footer) {
  const element = dialog("large", title, list.filter, list.element, footer);
  list.filter.focus();
  list.refresh();
  return element;
}

/** One video, or null. */
export const pickFilm = () =>
  new Promise((resolve) => {
    const list = filmList((film) => filmCard(film, () => (resolve(film), element.close())), { videos: true });
    const element = picker("Choose a film", list);
    element.addEventListener("close", () => resolve(null));
  });

/** The keys of some files, none standing for all; or null if the dialog is closed. */
export const pickFilms = (keys) =>
  new Promise((resolve) => {
    const chosen = new Set(keys);
    const list = filmList((film) => {
      const onchange = () => chosen[box.checked ? "add" : "delete"](film.key);
      const box = h("input", {
        type: "checkbox",
        tabindex: -1,
        "aria-label": `Search ${film.name}`,
        checked: chosen.has(film.key),
        onchange,
      });
      return filmCard(
        film,
        () => box.click(),
        () => h("label.choose.shown", {}, box),
      );
    });
    const finish = (found) => (resolve(found), element.close());
    const all = button("quiet", null, "Search all films", async () =>
      finish(list.filter.value ? await list.everyKey() : []),
    );
    list.filter.addEventListener(
      "input",
      () => (all.lastChild.textContent = `Search all ${list.filter.value ? "these" : "films"}`),
    );
    const footer = h(
      "footer",
      {},
      all,
      button("primary", null, "Search the ticked ones", () => finish([...chosen])),
    );
    const element = picker("Which films to search", list, footer);
    element.addEventListener("close", () => resolve(null));
  });
