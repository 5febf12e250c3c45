// How adding files is getting on, and what went wrong.

import { go } from "../address.js";
import { call } from "../api.js";
import { button } from "../controls.js";
import { complain } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { isIndexing, onStatus, refreshStatus, status } from "../status.js";
import { counted, duration } from "../words.js";

function account({ files, indexed, skipped, failed, current, speed, left, waiting }) {
  if (!waiting.length) return [skipped && `${skipped} in the library already`, failed && `${failed} failed`];
  if (!current)
    return [
      files
        ? `Reading ${counted(files, "file")}`
        : "Getting ready. The first time, this fetches the pose models (35 MB).",
    ];
  return [
    `${indexed + skipped + failed} of ${counted(files, "file")}`,
    current,
    speed && `${speed.toFixed(1)}× real time`,
    left && `about ${duration(Math.ceil(left))} left`,
    waiting.length > 1 && `${waiting.length - 1} more waiting`,
  ];
}

export function progressPanel() {
  const [title, details, bar, failures] = [
    h("strong"),
    h("span.details"),
    h("progress", { "aria-label": "Progress" }),
    h("ul.failures"),
  ];
  const stop = button("quiet", null, "Stop", () => call("stop").then(refreshStatus, complain));
  const search = button("quiet", "search", "Search now", () => go({ view: null }));
  const element = h(
    "section.progress",
    {},
    h(".lead", {}, h("p", { role: "status" }, title, details), search, stop),
    bar,
    failures,
  );

  function show() {
    const { indexing } = status;
    element.hidden = !indexing;
    if (!indexing) return;
    const doing = indexing.stopping ? "Stopping after this stretch…" : `Adding ${indexing.waiting[0]}`;
    title.textContent = isIndexing()
      ? doing
      : `${indexing.stopping ? "Stopped. " : ""}Added ${counted(indexing.indexed, "file")}`;
    details.textContent = account(indexing).filter(Boolean).join(" · ");
    [bar.hidden, stop.hidden, search.hidden] = [
      !isIndexing(),
      !isIndexing() || indexing.stopping,
      !status.poses,
    ];
    if (indexing.current) bar.value = indexing.share;
    else bar.removeAttribute("value");
    if (String(indexing.failures) !== failures.shown)
      fill(
        failures,
        indexing.failures.map((text) => h("li", {}, text)),
      );
    failures.shown = String(indexing.failures);
  }

  show();
  onStatus(show);
  return element;
}
