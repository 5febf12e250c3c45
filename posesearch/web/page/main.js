// Starts the page: draws the top bar, and the view that the address names.

import { followLocation, navigate } from "./address.js";
import { NOT_RUNNING } from "./api.js";
import { iconButton, segments } from "./controls.js";
import { fill, h, ignoreDoubleClicks, onKeys } from "./dom.js";
import { formatDuration, joinDetails, percent, plural } from "./format.js";
import { showKeys } from "./keys.js";
import { overviewView } from "./library/overview.js";
import { libraryView } from "./library/view.js";
import { drawPlayer } from "./search/player.js";
import { searchView } from "./search/view.js";
import { connect, isIndexing } from "./status.js";
import { state, subscribe } from "./store.js";
import { auditView } from "./study/audit.js";
import { retryMissing } from "./thumbnails.js";

// By the address's `view` field. A view is `{ element, draw }`, with a `label` if the top bar is to list it.
const VIEWS = { search: searchView(), overview: overviewView(), library: libraryView(), audit: auditView() };

const openView = (name) => navigate({ view: name === "search" ? null : name });
const labels = Object.entries(VIEWS).flatMap(([name, { label }]) => (label ? [[name, label]] : []));
const tabs = segments("Views", Object.fromEntries(labels), openView);
const summary = h("button.summary", { type: "button", onclick: () => openView("library") });
const spinner = h(".spinner");
const disconnected = h("p.disconnected", { role: "alert", hidden: true }, NOT_RUNNING);

function drawTopBar() {
  const { files, seconds, indexing } = state.status;
  if (isIndexing()) fill(summary, spinner, indexing.share ? `Adding ${percent(indexing.share)}` : "Adding");
  else fill(summary, joinDetails(plural(files, "file"), seconds && formatDuration(seconds)));
  tabs.hidden = summary.hidden = !files;
  disconnected.hidden = state.isConnected;
}

function draw() {
  const asked = Object.hasOwn(VIEWS, state.address.get("view")) ? state.address.get("view") : "search";
  const name = state.status.files ? asked : "library";
  tabs.value = name;
  drawTopBar();
  fill(document.querySelector("main"), VIEWS[name].element);
  VIEWS[name].draw();
  drawPlayer();
  retryMissing();
}

await connect();
document.querySelector(".top").append(h("nav", {}, tabs), summary, iconButton("keys", "Keyboard", showKeys));
document.body.append(disconnected);
onKeys(document, { "?": () => document.querySelector("dialog") || showKeys() });
ignoreDoubleClicks();
subscribe(draw);
followLocation();
