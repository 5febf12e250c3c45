// How adding files is getting on, and what went wrong.

import { navigate } from "../address.js";
import { button } from "../controls.js";
import { showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { formatDuration, joinDetails, plural } from "../format.js";
import { changeLibrary, isIndexing } from "../status.js";
import { state, whenChanged } from "../store.js";

function beforeFirstChunk({ is_waiting, files }) {
  if (is_waiting) return "Waiting for another posesearch to finish with this library.";
  const models = "The first time, the pose models are downloaded too.";
  return files ? `Getting ready to read ${plural(files, "file")}. ${models}` : "Looking for files.";
}

/** The [title, details] while files are added. */
function runningText(indexing) {
  const { queue, is_stopping, files, indexed, skipped, failed, current, speed, seconds_left } = indexing;
  const title = is_stopping ? "Stopping…" : `Adding ${queue[0]}`;
  if (!current) return [title, beforeFirstChunk(indexing)];
  const details = joinDetails(
    `${indexed + skipped + failed} of ${plural(files, "file")}`,
    current,
    speed && `${speed.toFixed(1)}× real time`,
    seconds_left && `about ${formatDuration(Math.ceil(seconds_left))} left`,
    queue.length > 1 && `${queue.length - 1} more waiting`,
  );
  return [title, details];
}

/** The [title, details] afterwards. A server that has not run any indexing tells of its last start. */
function finishedText({ queue, unfinished, has_run, is_stopping, indexed, skipped, failed, offline }) {
  if (queue.length)
    return ["Adding was interrupted", "Start posesearch again to continue. What is indexed is kept."];
  const left = unfinished.length && `Not finished: ${unfinished.join(", ")}`;
  if (!has_run) return [left ? "Adding was interrupted" : "Some files could not be added", joinDetails(left)];
  const details = joinDetails(
    skipped && `${skipped} in the library already`,
    failed && `${failed} failed`,
    offline && `${offline} gone or changed, and kept as offline`,
    left,
  );
  return [`${is_stopping && left ? "Stopped. " : ""}Added ${plural(indexed, "file")}`, details];
}

export function progressPanel() {
  const [title, details, failures] = [h("strong"), h("span.details"), h("ul.failures")];
  const bar = h("progress", { "aria-label": "Progress" });
  const action = (text, name) => button("quiet", null, text, () => changeLibrary(name).catch(showError));
  const [stop, resume, dismiss] = [
    action("Stop", "stop"),
    action("Continue", "resume"),
    action("Dismiss", "dismiss"),
  ];
  const search = button("quiet", "search", "Search now", () => navigate({ view: null }));
  const lead = h(".lead", {}, h("p", { role: "status" }, title, details), search, stop, resume, dismiss);
  const element = h("section.progress", {}, lead, bar, failures);
  const drawFailures = whenChanged((json) =>
    fill(
      failures,
      JSON.parse(json).map((text) => h("li", {}, text)),
    ),
  );

  function draw() {
    const { indexing, poses } = state.status;
    element.hidden = !indexing;
    if (!indexing) return;
    const [heading, text] = isIndexing() ? runningText(indexing) : finishedText(indexing);
    fill(title, heading);
    fill(details, text);
    bar.hidden = !isIndexing();
    if (indexing.share) bar.value = indexing.share;
    else bar.removeAttribute("value");
    search.hidden = !poses || !state.isConnected;
    stop.hidden = !isIndexing() || indexing.is_stopping;
    dismiss.hidden = indexing.queue.length > 0;
    resume.hidden = dismiss.hidden || !indexing.unfinished.length;
    drawFailures(JSON.stringify(indexing.failures));
  }

  return { element, draw };
}
