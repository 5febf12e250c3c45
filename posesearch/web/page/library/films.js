// A list of the library's files that can be narrowed by name, and the dialogs that choose from it.

import { call } from "../api.js";
import { button, emptyState } from "../controls.js";
import { dialog, showError } from "../dialogs.js";
import { fill, h, whenNear } from "../dom.js";
import { formatTime, joinDetails } from "../format.js";
import { resource } from "../resource.js";
import { state, subscribe, update, whenChanged } from "../store.js";
import { discard, poster } from "../thumbnails.js";
import { addFolder } from "./folders.js";

const PAGE_SIZE = 60;
const MAX_LIVE_FILES = 1000; // up to which the list is read again as each file is added
const BADGES = {
  offline: "Offline",
  changed: "Changed",
  damaged: "Partly damaged",
  unfinished: "Unfinished",
};
const UNREACHABLE = {
  offline: "This file cannot be reached. Plug its drive in, or add the folder that it has moved to.",
  changed:
    "This file has changed since it was indexed. Put the original back, or add a folder that holds it.",
};

export const isUnreachable = (film) => Object.hasOwn(UNREACHABLE, film.state);

export const findMovedFilm = (film) =>
  addFolder(`Choose the folder that now holds ${film.name}. It keeps its poses.`);

/** Why a film cannot be shown, with a button that mends it; or false. */
export const unreachableNotice = (film) =>
  isUnreachable(film) && [
    h("span", {}, UNREACHABLE[film.state]),
    button("chip", "folder", "Add its new folder", () => findMovedFilm(film)),
  ];

/** Make a film's card. `overlay` lies on its picture. */
export function filmCard(film, onclick, overlay) {
  const details = joinDetails(
    film.rate ? formatTime(film.seconds) : "Picture",
    `${film.width} × ${film.height}`,
    film.place_count > 1 && `in ${film.place_count} places`,
  );
  const badge = BADGES[film.state] && h(`span.badge.${film.state}`, { title: film.note }, BADGES[film.state]);
  const picture = h("button.open", { type: "button", "aria-label": film.name, onclick }, poster(film));
  const name = h("span.name", { title: film.places.join("\n") }, film.name);
  return h(
    "article.card",
    {},
    h(".picture", {}, picture, badge, overlay),
    h(".caption", {}, name, h("span.details", {}, details)),
  );
}

/**
 * Make a list of files with its filter field. Its `draw()` returns the `{ count, offline }` of the files that match, or
 * null while that is not known.
 *
 * @param makeCard Makes one film's card.
 * @param videosOnly Whether to leave pictures out.
 */
export function filmList(makeCard, videosOnly = false) {
  const films = resource("films", { isLive: () => state.status.files < MAX_LIVE_FILES });
  let [top, count, cards] = [PAGE_SIZE, 0, new Map()];
  const label = "Find by name or folder";
  const oninput = () => {
    top = PAGE_SIZE;
    update();
  };
  const filter = h("input.filter", { type: "search", placeholder: label, "aria-label": label, oninput });
  const [grid, end] = [h(".grid.films"), h("div")];
  const text = () => filter.value.trim();
  const request = (top) => ({ text: text(), videos_only: videosOnly, top });

  const checkEnd = whenNear(end, () => {
    if (top >= count) return;
    top += PAGE_SIZE;
    update();
  });

  const drawCards = whenChanged((found, error) => {
    const old = cards;
    const keyOf = ({ key, state, places }) => [key, state, places].join();
    cards = new Map(found?.films.map((film) => [keyOf(film), old.get(keyOf(film)) ?? makeCard(film)]));
    for (const [key, card] of old) if (!cards.has(key)) discard(card);
    fill(grid, [...cards.values()]);
    count = found?.count ?? 0;
    const nothing = text() ? "No file has that name" : `The library has no ${videosOnly ? "films" : "files"}`;
    fill(
      end,
      error
        ? emptyState("The files cannot be listed", error.message)
        : found && !count && emptyState(nothing),
    );
    checkEnd();
  });

  return {
    element: h(".scrolling", {}, grid, end),
    filter,
    text,
    /** Every file that matches, also those that are not drawn yet. */
    all: async () => (await call("films", request(null))).films,
    draw() {
      const { value, error, previous } = films.get(request(top));
      const isSameText = previous?.request.text === text();
      drawCards(value ?? previous?.value, error);
      return value ?? (isSameText ? previous.value : null);
    },
  };
}

/** Open a dialog with a list, and call `draw` with the store until it closes. */
function listDialog(title, list, draw, footer) {
  const element = dialog("large", title, list.filter, list.element, footer);
  element.addEventListener("close", subscribe(draw));
  list.filter.focus();
  draw();
  return element;
}

/** Let the user choose one video. Resolves to it, or to null. */
export const pickFilm = () =>
  new Promise((resolve) => {
    function finish(film) {
      resolve(film);
      element.close();
    }
    const list = filmList((film) => filmCard(film, () => finish(film)), true);
    const element = listDialog("Choose a film", list, list.draw);
    element.addEventListener("close", () => resolve(null));
  });

/** Let the user tick files, starting from some keys. Resolves to keys, none standing for all; or to null. */
export const pickFilms = (keys) =>
  new Promise((resolve) => {
    const ticked = new Set(keys);
    function finish(chosen) {
      resolve(chosen);
      element.close();
    }
    const list = filmList((film) => {
      function onchange() {
        ticked[box.checked ? "add" : "delete"](film.key);
        update();
      }
      const label = `Search ${film.name}`;
      const box = h("input", {
        type: "checkbox",
        tabindex: -1,
        "aria-label": label,
        checked: ticked.has(film.key),
        onchange,
      });
      return filmCard(film, () => box.click(), h("label.choose.shown", {}, box));
    });
    const searchAll = button("quiet", null, "", () => {
      if (!list.text()) return finish([]);
      list.all().then((films) => films.length && finish(films.map(({ key }) => key)), showError);
    });
    const searchTicked = button("primary", null, "Search the ticked ones", () => finish([...ticked]));
    function draw() {
      const count = list.draw()?.count;
      fill(searchAll.lastChild, list.text() ? "Search all these" : "Search all films");
      searchAll.disabled = Boolean(list.text()) && !count;
      searchTicked.disabled = !ticked.size;
    }
    const element = listDialog("Which films to search", list, draw, h("footer", {}, searchAll, searchTicked));
    element.addEventListener("close", () => resolve(null));
  });
