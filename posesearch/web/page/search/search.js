// The search view: it asks the server whenever the address changes, and hands the answer to its parts.

import { address, assume, go, question, subject } from "../address.js";
import { call, latest } from "../api.js";
import { askingPanel } from "../ask/asking.js";
import { button, segments, state, waiting } from "../controls.js";
import { fill, h, onKeys, whenNear } from "../dom.js";
import { isIndexing } from "../status.js";
import { NAMED_POSES } from "../skeleton.js";
import { yieldToSearch } from "../stills.js";
import { capital, clock, counted, poseName } from "../words.js";
import { download, offerExports } from "./exports.js";
import { hitGrid } from "./grid.js";
import { marksBar } from "./marks.js";
import { optionsBar } from "./options.js";
import { timelinesView } from "./timelines.js";

const PAGE = 24;
const FIRST_POSE = "hips";

function titleOf({ film, time, range, people }) {
  if (address.has("classifier")) return address.get("classifier");
  if (address.has("pose")) return poseName(address.get("pose"));
  if (!film) return people.length > 1 ? "Your two people" : "Your pose";
  const when = range
    ? `, ${range.map((seconds) => clock(seconds, 1)).join(" to ")}`
    : ` at ${clock(time, 1)}`;
  return `Like ${film.name}${film.rate ? when : ""}`;
}

const byTime = (a, b) => a.path.localeCompare(b.path) || a.time - b.time;

export function searchView() {
  const [asking, options, marks, timelines] = [askingPanel(), optionsBar(), marksBar(), timelinesView()];
  const grid = hitGrid(showChoice);
  const [title, remark, notice] = [
    h("h1"),
    h("p.remark", { role: "status" }),
    h("div", {}, waiting("Searching…")),
  ];
  const tabs = segments("Show", { moments: "Moments", timeline: "Timeline" }, (name) =>
    go({ show: name === "timeline" && name }),
  );
  const exportHits = () => {
    if (address.has("show")) download("counts", { address: String(address) }, "the table");
    else if (answer?.hits.length) offerExports(grid.chosen(), String(address));
  };
  const exporting = button("primary", "export", "Export", exportHits);
  const more = button(
    "quiet.more",
    null,
    "Show more",
    () => answer?.more && search(answer.question, answer.top + PAGE),
  );
  const moments = h("div", {}, grid.element, more);
  const heading = h("header", {}, h(".titles", {}, title, remark), tabs, exporting);
  const results = h(
    "section.results",
    { "aria-label": "Results" },
    heading,
    options.element,
    marks.element,
    notice,
    moments,
    timelines.element,
  );
  let [answer, asked, passing] = [null, null, false];

  const search = latest(async (wanted, top) => {
    const topic = subject();
    results.ariaBusy = true;
    yieldToSearch(true);
    try {
      const found = await call("search", { address: wanted, top });
      if (!passing && topic !== answer?.topic) scrollTo({ top: Math.min(scrollY, results.offsetTop - 60) });
      answer = { ...found, question: wanted, topic, top };
      if (topic === subject()) asking.show(answer.query);
      draw();
    } catch (error) {
      answer = null;
      const again = button("quiet", null, "Try again", () => search(question(), PAGE));
      const afresh = button("quiet", null, "Start afresh", () => (location.hash = ""));
      draw(state("This search did not work", error.message, h(".chips", {}, again, afresh)));
    }
    results.ariaBusy = asked !== wanted;
    yieldToSearch(passing);
  });

  function showChoice() {
    const count = grid.chosenCount();
    exporting.lastChild.textContent = address.has("show")
      ? "Export the table"
      : count
        ? `Export ${count} chosen`
        : "Export";
  }

  function draw(failure) {
    if (answer && !answer.query.plain && address.has("show")) return assume({ show: null });
    tabs.hidden = !answer?.query.plain;
    const [isTimeline, inOrder] = [address.get("show") === "timeline", address.get("order") === "time"];
    const hits = answer?.hits ?? [];
    tabs.value = isTimeline ? "timeline" : "moments";
    title.textContent = answer ? titleOf(answer.query) : "Search";
    document.title = `${title.textContent} · posesearch`;
    const extent = answer?.more ? `The best ${hits.length} moments` : counted(hits.length, "moment");
    const described = NAMED_POSES.find(({ name }) => name === address.get("pose"))?.description;
    const listing = hits.length && `${extent}, ${inOrder ? "in time order" : "closest first"}`;
    remark.textContent = [
      described && capital(described),
      isTimeline ? "Where it occurs in each film" : listing,
    ]
      .filter(Boolean)
      .join(" · ");
    const advice = isIndexing() ? "Files are still being added." : "Try other body parts, or more films.";
    fill(notice, failure ?? (!hits.length && !isTimeline && state("No moment matches", advice)));
    [moments.hidden, timelines.element.hidden] = [isTimeline, !isTimeline || !answer];
    [exporting.disabled, more.hidden] = [!hits.length, !answer?.more];
    options.show(answer?.query);
    marks.show(answer?.marks ?? []);
    grid.show(inOrder ? hits.toSorted(byTime) : hits, answer, !passing);
    if (answer && isTimeline && !passing) timelines.show(answer.question);
    if (!passing) watchEnd();
  }

  // More hits would land above the reader in time order, so there they wait for the button.
  const watchEnd = whenNear(more, () => {
    if (!passing && scrollY > 0 && asked === answer?.question && address.get("order") !== "time")
      more.click();
  });
  addEventListener("scroll", () => more.isConnected && watchEnd(), { passive: true });

  return {
    element: onKeys(h(".search", {}, asking.element, results), { e: exportHits }),
    leave: asking.leave,
    scrub: asking.scrub,

    libraryChanged() {
      if (isIndexing() && answer?.hits.length) return;
      asked = null;
      timelines.forget();
    },

    show(isPassing) {
      if (!subject()) return assume({ pose: FIRST_POSE });
      passing = isPassing;
      yieldToSearch(passing);
      if (question() === asked) return answer && draw();
      asked = question();
      search(asked, subject() === answer?.topic ? answer.top : PAGE);
    },
  };
}
