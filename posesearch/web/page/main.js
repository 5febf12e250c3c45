// The top bar, and which view is shown.

import { address, go, onAddress } from "./address.js";
import { iconButton, segments } from "./controls.js";
import { fill, h, onKeys } from "./dom.js";
import { showKeys } from "./keys.js";
import { libraryView } from "./library/library.js";
import { overviewView } from "./library/overview.js";
import { searchView } from "./search/search.js";
import { isIndexing, onStatus, status } from "./status.js";
import { counted, duration, percent } from "./words.js";

const search = searchView();
const scrub = (film) => (visit("search"), search.scrub(film));
const views = { search, overview: overviewView(), library: libraryView(scrub) };
const visit = (view) => go({ view: view === "search" ? null : view });
const tabs = segments("Views", { search: "Search", overview: "Common poses", library: "Library" }, visit);
const summary = h("button.summary", { type: "button", onclick: () => visit("library") });
let shown = null;

function show(passing = false) {
  const asked = Object.hasOwn(views, address.get("view")) ? address.get("view") : "search";
  const name = status.files ? asked : "library";
  tabs.value = name;
  if (shown !== views[name]) {
    shown?.leave?.();
    shown = views[name];
    fill(document.querySelector("main"), shown.element);
    scrollTo(0, 0);
  }
  shown.show(passing);
}

function summarise() {
  const holding = [counted(status.files, "file"), status.seconds && duration(status.seconds)];
  const adding = [h(".spinner"), `Adding ${percent(status.indexing?.share ?? 0)}`];
  fill(summary, isIndexing() ? adding : holding.filter(Boolean).join(" · "));
  tabs.hidden = summary.hidden = !status.files;
}

document.querySelector(".top").append(h("nav", {}, tabs), summary, iconButton("keys", "Keyboard", showKeys));
onKeys(document, { "?": () => document.querySelector("dialog") || showKeys() });
onAddress(show);
onStatus((changed) => {
  summarise();
  if (!changed) return;
  for (const view of Object.values(views)) view.libraryChanged();
  show();
});
summarise();
show();
