// The library view: what it holds, adding and removing. An empty library shows a welcome instead.

import { ask, assume } from "../address.js";
import { call } from "../api.js";
import { button, iconButton } from "../controls.js";
import { complain, confirmed } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { NAMED_POSES } from "../skeleton.js";
import { isIndexing, onStatus, refreshStatus, status } from "../status.js";
import { glyph } from "../stickman.js";
import { counted, duration } from "../words.js";
import { filmCard, filmList } from "./films.js";
import { pickFolder } from "./folders.js";
import { progressPanel } from "./progress.js";

const LIVE_LIST = 1000; // files, up to which the list is read again as each is added
const PARADE = ["walking", "hips", "arabesque", "star", "tree", "warrior", "running"];

const change = (name, fields) => call(name, fields).then(refreshStatus, complain);

async function add() {
  const path = await pickFolder();
  if (!path) return;
  assume({ view: "library" });
  change("add", { path });
}

async function remove(what, films) {
  const text = `The poses of ${what} will be forgotten. Nothing on your disk is deleted.`;
  if (await confirmed("Remove from the library?", text, "Remove")) change("remove", { films });
}

async function removeClassifier(name) {
  const text = `“${name}” and the marks that it learnt from will be lost.`;
  if (await confirmed("Delete the classifier?", text, "Delete")) change("remove_classifier", { name });
}

const welcome = () =>
  h(
    "section.welcome",
    {},
    h(
      ".parade",
      {},
      PARADE.flatMap((name) => NAMED_POSES.filter((pose) => pose.name === name)).map(({ points }) =>
        glyph(points.map(([x, y]) => [x, y, 0, 1])),
      ),
    ),
    h("h1", {}, "Find every moment in which somebody stands a given way"),
    h(
      "p",
      {},
      "Start with a folder of films or pictures. They stay where they are, and never leave this computer.",
    ),
    button("primary", "folder", "Choose a folder", add),
  );

/** `onfilm` gets a film that was clicked. */
export function libraryView(onfilm) {
  const bin = (film) =>
    h(
      ".actions",
      {},
      iconButton("remove", `Remove ${film.name}`, () => remove(film.name, [film.key])),
    );
  const removeAll = button("quiet", "remove", "", async () => {
    const keys = await list.everyKey();
    remove(counted(keys.length, "file"), keys);
  });
  const list = filmList((film) => filmCard(film, onfilm, bin), {
    onlist(count) {
      removeAll.hidden = !count || !list.filter.value;
      removeAll.lastChild.textContent = `Remove these ${count}`;
    },
  });
  const [facts, classifiers, progress, greeting] = [
    h("p.remark"),
    h(".chips.classifiers"),
    progressPanel(),
    welcome(),
  ];
  const heading = h(
    "header",
    {},
    h(".titles", {}, h("h1", {}, "Library"), facts),
    removeAll,
    list.filter,
    button("primary", "add", "Add a folder", add),
  );
  let isStale = true;

  function describe() {
    const isBare = !status.files && !isIndexing();
    [greeting.hidden, heading.hidden, list.element.hidden] = [!isBare, isBare, !status.files];
    facts.textContent = [
      counted(status.files, "file"),
      duration(status.seconds),
      counted(status.shots, "shot"),
      counted(status.poses, "pose"),
    ].join(" · ");
    facts.title = status.path;
    const chips = status.classifiers.map((name) =>
      h(
        "span.chip.split",
        {},
        button("plain", null, name, () => ask({ classifier: name })),
        iconButton("wrong", `Delete ${name}`, () => removeClassifier(name)),
      ),
    );
    fill(classifiers, chips.length && [h("h3", {}, "Classifiers"), chips]);
  }

  describe();
  onStatus(describe);
  return {
    element: h(".page", {}, greeting, heading, progress, classifiers, list.element),
    libraryChanged: () => (isStale ||= !isIndexing() || status.files < LIVE_LIST),
    leave: () => (isStale = true),
    show() {
      document.title = "Library · posesearch";
      if (isStale) list.refresh();
      isStale = false;
    },
  };
}
