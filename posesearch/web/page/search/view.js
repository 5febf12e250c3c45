// The search view: the query panel beside the results.

import { navigate, restoreScroll, searchAfresh, searchFor } from "../address.js";
import { button, emptyState, segments } from "../controls.js";
import { fill, h, onKeys } from "../dom.js";
import { capitalize, formatTime, joinDetails, poseName, sentence } from "../format.js";
import { queryPanel } from "../query/panel.js";
import { searchedMoment, searchedNamedPose } from "../query/searched.js";
import { catchUp, isBehind } from "../status.js";
import { state, whenChanged } from "../store.js";
import { ratesTab } from "../study/rates.js";
import { yieldToSearch } from "../thumbnails.js";
import { marksBar } from "./marks.js";
import { momentsTab } from "./moments.js";
import { optionsBar } from "./options.js";
import { currentSearch, hasQuery, retrySearch } from "./results.js";
import { toggleStickmen } from "./stickmen.js";
import { timelineTab } from "./timeline.js";

function momentTitle(search) {
  const { film, time, range } = searchedMoment() ?? {};
  if (!film) return "Search";
  const searched = search?.query.range ?? range;
  const when = searched
    ? `, ${searched.map((each) => formatTime(each, 1)).join(" to ")}`
    : ` at ${formatTime(time, 1)}`;
  return `Like ${film.name}${film.rate ? when : ""}`;
}

function queryTitle(search) {
  const { address } = state;
  if (address.has("classifier")) return address.get("classifier");
  if (address.has("pose")) return poseName(address.get("pose"));
  if (address.has("moment")) return address.get("title") ?? momentTitle(search);
  return ["Search", "Your pose"][address.getAll("points").length] ?? "Your two people";
}

function queryDescription(search) {
  if (state.address.has("title")) return momentTitle(search);
  return capitalize(searchedNamedPose()?.description ?? "");
}

function noQueryState(source) {
  if (source === "camera")
    return emptyState("No pose to search for", "Stand so that the camera sees a whole arm.");
  return emptyState("Nobody was found in this picture", "Try one that shows a head, shoulders and an arm.");
}

const visibleLimbsButton = () =>
  state.address.has("parts") &&
  button("quiet", null, "Compare the visible limbs", () => navigate({ parts: null }));

/** `suggestion` is the same person at the nearest moment that shows more, if there is one. */
function tooLittleState({ message, suggestion }) {
  const goThere = () => searchFor({ moment: suggestion.moment });
  return emptyState(
    "Too little is in view",
    message,
    suggestion &&
      button("primary", "search", `Search with them at ${formatTime(suggestion.time, 1)}`, goThere),
    visibleLimbsButton(),
  );
}

/** The ways out of a failed search. All but the last keep its marks. */
function failedState(error) {
  if (error.shows_too_little) return tooLittleState(error);
  return emptyState(
    "This search did not work",
    error.message,
    visibleLimbsButton(),
    button("quiet", null, "Try again", retrySearch),
    button("quiet", null, "Start afresh", () => searchAfresh()),
  );
}

export function searchView() {
  // By the address's `show` field. A tab is `{ label, element, draw, remark, exportLabel, export }`, and may have
  // `isOffered`. Its functions get the server's reply to the search, or nothing while that loads.
  const tabs = { moments: momentsTab(), timeline: timelineTab(), rates: ratesTab() };

  const [panel, options, marks] = [queryPanel(), optionsBar(), marksBar()];
  const [title, remark, notes, failure] = [h("h1"), h("p.remark", { role: "status" }), h(".notes"), h("div")];
  const labels = Object.fromEntries(Object.entries(tabs).map(([name, { label }]) => [name, label]));
  const tabBar = segments("Show", labels, (name) => navigate({ show: name !== "moments" && name }));
  const exportButton = button("primary", "export", "Export", () =>
    tabs[shownTab()].export(currentSearch().value),
  );
  const grown = h(
    "p.hint.with-button",
    {},
    h("span", {}, "More has been indexed since this search."),
    button("chip", null, "Update", catchUp),
  );
  const header = h("header", {}, h(".titles", {}, title, remark), tabBar, exportButton);
  const results = h("section.results", { "aria-label": "Results" });

  const isOffered = (name) => tabs[name].isOffered?.(currentSearch().value) ?? true;

  function shownTab() {
    const name = state.address.get("show");
    return Object.hasOwn(tabs, name) && isOffered(name) ? name : "moments";
  }

  const drawNotes = whenChanged((texts = []) =>
    fill(
      notes,
      texts.map((text) => h("p.hint", {}, sentence(text))),
    ),
  );

  const drawFailure = whenChanged((error, emptySource) => {
    if (error || emptySource) tabs.moments.clear();
    fill(failure, error ? failedState(error) : emptySource && noQueryState(emptySource));
  });

  function drawHeader(search, tab) {
    fill(title, queryTitle(search));
    document.title = `${title.textContent} · posesearch`;
    fill(remark, joinDetails(queryDescription(search), search && tab.remark(search)));
    for (const each of tabBar.children) each.hidden = !isOffered(each.value);
    tabBar.hidden = Object.keys(tabs).filter(isOffered).length < 2;
    tabBar.value = shownTab();
    fill(exportButton.lastChild, tab.exportLabel(search));
    exportButton.disabled = !search || (!search.hits.length && exportButton.textContent === "Export");
  }

  function draw() {
    const { value: search, error, isLoading } = currentSearch();
    const tab = tabs[shownTab()];
    if (search && state.address.has("show") && shownTab() === "moments")
      navigate({ show: null }, { replace: true });
    panel.draw();
    drawHeader(search, tab);
    options.draw(search);
    drawNotes(search?.notes);
    marks.draw(search?.marks ?? []);
    drawFailure(error, !hasQuery() && state.address.get("from"));
    const body = error || !hasQuery() ? failure : tab.element;
    fill(results, header, options.element, notes, isBehind() && grown, marks.element, body);
    if (body !== failure) tab.draw(search);
    results.ariaBusy = Boolean(isLoading);
    yieldToSearch(Boolean(isLoading) || state.isLive);
    if (!isLoading) restoreScroll();
  }

  const element = onKeys(h(".search", {}, panel.element, results), {
    e: () => exportButton.click(),
    s: toggleStickmen,
  });
  return { label: "Search", element, draw };
}
