// The Rates tab of the results: the pose's share in groups of films, and the way to an audit.

import { navigate, searchFields } from "../address.js";
import { button, emptyState, loadingState } from "../controls.js";
import { fill, h } from "../dom.js";
import { formatDuration } from "../format.js";
import { resource } from "../resource.js";
import { download } from "../search/exports.js";
import { state, whenChanged } from "../store.js";
import { addFactsButton, factColumns, factsTableButton } from "./facts.js";
import { chooseFormat } from "./formats.js";
import { exactPercent, intervalBar, intervalText } from "./intervals.js";

const MAX_ROWS = 500;
const FORMATS = [
  [".pdf", "Figure for print", "Black on white, in vectors"],
  [".svg", "Figure to edit", "With its labels as text"],
  [".png", "Picture", "300 dots an inch"],
  [".csv", "Spreadsheet", "The figures, and the settings for a methods section"],
];

const rates = resource("rates", { keep: 4 });

/** The address's `by`, or else the first column of facts. */
const groupedBy = () => state.address.get("by") ?? factColumns()?.[0]?.name ?? null;

const ratesRequest = () => ({
  address: searchFields("min-score"),
  by: groupedBy(),
  unit: state.address.get("unit"),
});

/** Split `year:10` into its column and its width. A column's own name may hold a colon. */
function splitBins(by, columns) {
  const at = by.lastIndexOf(":");
  return at < 0 || columns.some(({ name }) => name === by) ? [by, ""] : [by.slice(0, at), by.slice(at + 1)];
}

const hasInterval = ({ low, high }) => low !== null && !(low === 0 && high === 1);

function ratesTable({ groups, total, only_pictures }) {
  const rows = [...groups.slice(0, MAX_ROWS), { ...total, label: "All films" }];
  const end = Math.max(...rows.map((row) => (hasInterval(row) ? row.high : row.share))) || 1;
  const amount = (seconds) => (only_pictures ? String(seconds) : formatDuration(seconds));
  function line(row) {
    const interval = hasInterval(row) && row;
    const isSeen = row.share !== null;
    const unfinished = row.unfinished && h("span.details", {}, ` ${row.unfinished} unfinished`);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, row.label, unfinished),
      [String(row.films), String(row.hits), amount(row.seconds), amount(row.in_view)].map((text) =>
        h("td.count", {}, text),
      ),
      h("td.share", {}, isSeen ? exactPercent(row.share) : "–"),
      h("td.plot", {}, isSeen && intervalBar(row.share, interval, end)),
      h("td", {}, interval ? intervalText(row) : isSeen ? "too few films" : "never in view"),
    );
  }
  const counts = ["Films", "Hits", only_pictures ? "People" : "Time", "In view"].map((text) =>
    h("th.count", {}, text),
  );
  const head = h(
    "tr",
    {},
    h("th", {}, "Group"),
    counts,
    h("th", {}, "Share"),
    h("td.plot"),
    h("th", {}, "95% interval"),
  );
  const lines = rows.map(line);
  const more =
    groups.length > MAX_ROWS &&
    h("p.hint", {}, `The first ${MAX_ROWS} of ${groups.length} groups; the spreadsheet has all.`);
  return [
    h(
      "table.figures",
      {},
      h("thead", {}, head),
      h("tbody", {}, lines.slice(0, -1)),
      h("tfoot", {}, lines.at(-1)),
    ),
    more,
  ];
}

function methodText({ threshold, only_pictures }) {
  const resampled =
    only_pictures && !state.address.has("unit")
      ? "take each picture as a film, and are too narrow if several are from one"
      : "resample whole films";
  return `Scores count from ${threshold}, as set in the Timeline. The intervals ${resampled}.`;
}

function groupingControls() {
  const choose = () =>
    navigate({ by: width.value.trim() ? `${column.value}:${width.value.trim()}` : column.value });
  const column = h("select.chip", {
    "aria-label": "Group by",
    onchange: () => navigate({ by: column.value }),
  });
  const width = h("input.width", {
    "aria-label": "Width of bins",
    inputmode: "decimal",
    placeholder: "10",
    onchange: choose,
  });
  const unit = h("select.chip", {
    "aria-label": "One film is",
    onchange: () => navigate({ unit: unit.value }),
  });
  const bins = h("label", {}, "in bins of", width);
  const element = h(
    ".chips",
    {},
    h("label", {}, "Group by", column),
    bins,
    h("label", {}, "One film is", unit),
  );
  const drawAll = whenChanged((_, by, unitName) => {
    const columns = factColumns() ?? [];
    const [name, step] = splitBins(by ?? "", columns);
    const options = (also, text) =>
      [...new Set([...columns.map((each) => each.name), also])]
        .filter(Boolean)
        .map((value) => h("option", { value }, text(value)));
    fill(column, options(name, String)).value = name;
    fill(
      unit,
      h("option", { value: "" }, "one file"),
      options(unitName, (value) => `all files of one ${value}`),
    ).value = unitName ?? "";
    width.value = step;
    bins.hidden = !step && !columns.find((each) => each.name === name)?.has_numbers;
    element.hidden = !by;
  });
  return {
    element,
    draw: () => drawAll(JSON.stringify(factColumns()), groupedBy(), state.address.get("unit")),
  };
}

export function ratesTab() {
  const [controls, body, method] = [groupingControls(), h("div"), h("p.hint")];
  const noFacts = h(
    "p.hint.with-button",
    {},
    h(
      "span",
      {},
      "To compare groups, give the films facts: a table with a column “file” and any others, such as year.",
    ),
    factsTableButton("chip"),
    addFactsButton("chip"),
  );
  const auditText = h("span");
  const auditButton = button("quiet", "right", "Audit this count", () => navigate({ view: "audit" }));
  const audit = h(
    "section",
    {},
    h("h2", {}, "How wrong is this count?"),
    h("p.hint.with-button", {}, auditText, auditButton),
  );
  const element = h(".rates", {}, controls.element, noFacts, body, method, audit);

  const drawRates = whenChanged((value, error, isLive) => {
    const retry = button("quiet", null, "Try again", rates.retry);
    const reset = button("quiet", null, "Reset the groups", () => navigate({ by: null, unit: null }));
    if (value) fill(body, ratesTable(value));
    else if (error) fill(body, emptyState("This cannot be counted", error.message, retry, reset));
    else if (isLive)
      fill(body, emptyState("Hold the pose to count it", "Counting reads every frame of every film."));
    else fill(body, loadingState("Counting in every frame of every film…"));
    fill(method, value && methodText(value));
  });

  function draw() {
    const columns = factColumns();
    const { value, error, isLoading } =
      state.isLive || !columns ? { isLoading: !state.isLive } : rates.get(ratesRequest());
    element.ariaBusy = Boolean(isLoading);
    controls.draw();
    noFacts.hidden = columns?.length !== 0;
    drawRates(value, error, state.isLive);
    auditButton.hidden = !state.address.has("classifier");
    fill(
      auditText,
      auditButton.hidden
        ? "A classifier’s count can be audited. Mark some moments right or wrong, and save them under a name."
        : "Judge a random sample with one key for each frame, to get its precision, recall and corrected share.",
    );
  }

  async function save() {
    const request = ratesRequest();
    const suffix = await chooseFormat("Export the rates", FORMATS);
    if (suffix) await download("rates_file", { ...request, suffix }, "the rates");
  }

  return {
    label: "Rates",
    element,
    draw,
    isOffered: (search) => search?.query.is_single_pose ?? true,
    remark: () => "Its share in groups of films",
    exportLabel: () => "Export the rates",
    export: save,
  };
}
