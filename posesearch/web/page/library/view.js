// The library view: what the library holds, adding and removing. An empty library shows a welcome instead.

import { restoreScroll, searchFor } from "../address.js";
import { button, iconButton } from "../controls.js";
import { confirm, showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { formatDuration, joinDetails, plural } from "../format.js";
import { openFilm } from "../query/film.js";
import { untickFilms } from "../search/results.js";
import { uploadVerdictsButton } from "../search/verdicts.js";
import { changeLibrary, isIndexing } from "../status.js";
import { state, whenChanged } from "../store.js";
import { factsRow } from "../study/facts.js";
import { filmCard, filmList, findMovedFilm, isUnreachable } from "./films.js";
import { addFolder, continueIndexing } from "./folders.js";
import { progressPanel } from "./progress.js";
import { welcome } from "./welcome.js";

/** Remove those places of some films that match a filter's text. A film with a copy elsewhere stays. */
async function removeFilms(films, text) {
  const staying = films.filter(
    ({ place_count, matching_places }) => text && matching_places < place_count,
  ).length;
  const what = films.length === 1 ? films[0].name : plural(films.length, "file");
  const explanation = staying
    ? `This removes ${what} from the folders that match. The poses of ${staying} with a copy elsewhere are kept.`
    : `The poses of ${what} will be forgotten.`;
  if (
    !(await confirm("Remove from the library?", `${explanation} Nothing on your disk is deleted.`, "Remove"))
  )
    return;
  untickFilms(await changeLibrary("remove", { films: films.map(({ key }) => key), text }));
}

async function removeClassifier(name) {
  const text = `“${name}” and the marks that it learnt from will be lost.`;
  if (await confirm("Delete the classifier?", text, "Delete"))
    await changeLibrary("remove_classifier", { name });
}

function libraryCard(film) {
  const action = (iconName, text, run) => button("like", iconName, text, () => run(film));
  const actions = h(
    ".actions",
    {},
    isUnreachable(film) && action("folder", "Add its new folder", findMovedFilm),
    film.state === "unfinished" && action("play", "Continue", continueIndexing),
    iconButton("remove", `Remove ${film.name}`, () => removeFilms([film], "").catch(showError)),
  );
  return filmCard(film, () => openFilm(film), actions);
}

const classifierChip = (name) =>
  h(
    "span.chip.split",
    {},
    button("plain", null, name, () => searchFor({ classifier: name })),
    iconButton("wrong", `Delete ${name}`, () => removeClassifier(name).catch(showError)),
  );

export function libraryView() {
  const facts = factsRow();
  const [list, progress, greeting] = [filmList(libraryCard), progressPanel(), welcome()];
  const [summary, classifiers] = [h("p.remark"), h(".chips.classifiers")];
  const upload = uploadVerdictsButton("From a table of verdicts", (file) => file.name.replace(/\.\w+$/, ""));
  const removeButton = (keep) =>
    button("quiet", "remove", "", () => {
      const text = list.text();
      const remove = (films) => films.some(keep) && removeFilms(films.filter(keep), text);
      list.all().then(remove).catch(showError);
    });
  const [removeMatches, removeOffline] = [removeButton(() => true), removeButton(isUnreachable)];
  const header = h(
    "header",
    {},
    h(".titles", {}, h("h1", {}, "Library"), summary),
    removeOffline,
    removeMatches,
    list.filter,
    button("primary", "add", "Add a folder", () => addFolder()),
  );
  const lockNote =
    "Another posesearch is indexing into this library. Adding and removing have to wait for it.";
  const locked = h("p.hint.locked", { role: "status" }, lockNote);
  const element = h(
    ".page",
    {},
    header,
    progress.element,
    greeting.element,
    locked,
    classifiers,
    facts.element,
    list.element,
  );

  const drawClassifiers = whenChanged(() => {
    const names = state.status.classifiers;
    fill(classifiers, h("h3", {}, "Classifiers"), names.map(classifierChip), upload);
  });

  function draw() {
    const { files, seconds, shots, poses, path, estimator, is_locked } = state.status;
    const isEmpty = !files && !isIndexing();
    document.title = "Library · posesearch";
    [greeting.element.hidden, header.hidden, list.element.hidden] = [!isEmpty, isEmpty, !files];
    const counts = [
      plural(files, "file"),
      formatDuration(seconds),
      plural(shots, "shot"),
      plural(poses, "pose"),
    ];
    fill(summary, joinDetails(counts, files && `${estimator} estimator`)).title = path;
    locked.hidden = !is_locked || isIndexing() || !state.isConnected;
    if (isEmpty) greeting.draw();
    classifiers.hidden = !files;
    progress.draw();
    facts.draw();
    drawClassifiers(JSON.stringify(state.status.classifiers));
    const { count, offline } = list.draw() ?? {};
    removeOffline.hidden = !offline;
    fill(removeOffline.lastChild, `Remove ${offline} offline`);
    removeMatches.hidden = !count || !list.text();
    fill(removeMatches.lastChild, `Remove these ${count}`);
    if (count !== undefined) restoreScroll();
  }

  return { label: "Library", element, draw };
}
