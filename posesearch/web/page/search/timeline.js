// The Timeline tab of the results: where in each film the pose occurs, and how much.

import { navigate, searchFields } from "../address.js";
import { call } from "../api.js";
import { button, emptyState, loadingState } from "../controls.js";
import { showError } from "../dialogs.js";
import { fill, h, styled, whenNear } from "../dom.js";
import { formatDuration, formatTime, percent, plural } from "../format.js";
import { resource } from "../resource.js";
import { beginAction, state, whenChanged } from "../store.js";
import { poster } from "../thumbnails.js";
import { download } from "./exports.js";
import { openPlayer } from "./player.js";

const ROWS_AT_ONCE = 50;

const timelines = resource(async (request) => ({ ...request, ...(await call("timelines", request)) }), {
  keep: 4,
});

/** A film's people are looked up only when one of its hits is clicked. */
async function play(film, time, address) {
  const isLastAction = beginAction();
  const hits = await call("film_hits", { address, film: film.key });
  const index = hits.findIndex((hit) => hit.time >= time);
  if (hits.length && isLastAction()) openPlayer(hits, index < 0 ? hits.length - 1 : index);
}

function filmRow({ film, spans, hits, seconds, share }, threshold, address) {
  const bars = spans.map(([start, end, time, score]) => {
    const title = `${formatTime(time, 1)}, score ${score.toFixed(2)}`;
    const onclick = () => play(film, time, address).catch(showError);
    const bar = h("button.hit-bar", {
      type: "button",
      title,
      "aria-label": `Play ${film.name} at ${title}`,
      onclick,
    });
    return styled(bar, {
      left: `${(100 * start) / film.seconds}%`,
      width: `${(100 * (end - start)) / film.seconds}%`,
      "--strength": (score - threshold) / (1 - threshold || 1),
    });
  });
  const isUnfinished = film.indexed_until < film.seconds;
  const rest =
    isUnfinished && styled(h(".unindexed"), { left: `${(100 * film.indexed_until) / film.seconds}%` });
  const length = `${isUnfinished ? `indexed to ${formatTime(film.indexed_until)} of ` : ""}${formatTime(film.seconds)}`;
  const name = h(
    ".caption",
    {},
    h("span.name", { title: film.path }, film.name),
    h("span.details", {}, length),
  );
  const figures = [String(hits), formatDuration(seconds), share === null ? "–" : percent(share)];
  return h(
    hits ? "tr" : "tr.none",
    {},
    h("td.poster", {}, poster(film)),
    h("th", { scope: "row" }, name, h(".strip", {}, rest, bars)),
    figures.map((text) => h("td", {}, text)),
  );
}

function summaryText({ films, pictures }) {
  const sum = (name) => films.reduce((total, film) => total + film[name], 0);
  const where = `${films.filter(({ hits }) => hits).length} of ${plural(films.length, "film")}`;
  const inFilms = `${plural(sum("hits"), "hit")}, ${formatDuration(sum("seconds"))} in all, in ${where}.`;
  const inPictures = `${pictures.hits} of ${plural(pictures.all, "picture")} show it.`;
  return [films.length && inFilms, pictures.all && inPictures].filter(Boolean).join(" ");
}

/** The films with the largest share come first, and rows are added as the end of the table comes near. */
function filmTable({ films, threshold, address }) {
  const left = films.toSorted(
    (a, b) => (b.share ?? 0) - (a.share ?? 0) || a.film.name.localeCompare(b.film.name),
  );
  const shareTitle = "Of the time in which somebody shows the limbs that you search for";
  const headings = ["Film", "Hits", "Time"].map((text) => h("th", {}, text));
  const head = h("tr", {}, h("td.poster"), headings, h("th", { title: shareTitle }, "Share in view"));
  const [rows, end] = [h("tbody"), h("div")];
  const extend = () =>
    rows.append(...left.splice(0, ROWS_AT_ONCE).map((film) => filmRow(film, threshold, address)));
  extend();
  whenNear(end, extend);
  return films.length > 0 && [h("table", {}, h("thead", {}, head), rows), end];
}

export function timelineTab() {
  const [thresholdText, body, summary] = [h("output"), h("div"), h("p")];
  const slider = h("input", {
    type: "range",
    min: 0.3,
    max: 0.99,
    step: 0.01,
    oninput: () => fill(thresholdText, slider.valueAsNumber.toFixed(2)),
    onchange: () => navigate({ "min-score": slider.value }, { replace: state.address.has("min-score") }),
  });
  const label = h("label", {}, "Count scores from", slider, thresholdText);
  const element = h(".timelines", {}, h(".lead", {}, summary, label), body);

  const drawSlider = whenChanged((threshold) => {
    label.hidden = !threshold;
    slider.value = threshold;
    fill(thresholdText, threshold.toFixed(2));
  });

  const drawCounts = whenChanged((counts, error, isLive) => {
    fill(summary, counts && summaryText(counts));
    const retry = button("quiet", null, "Try again", timelines.retry);
    if (counts) fill(body, filmTable(counts));
    else if (error) fill(body, emptyState("This cannot be counted", error.message, retry));
    else if (isLive)
      fill(body, emptyState("Hold the pose to count it", "Counting reads every frame of every film."));
    else fill(body, loadingState("Counting in every frame of every film…"));
  });

  function draw(search) {
    const { value, error, isLoading, previous } = state.isLive
      ? {}
      : timelines.get({ address: countedFields() });
    // While only the threshold changes, the old figures stay, dimmed.
    const isSameSearch = previous && withoutThreshold(previous.request.address) === searchFields();
    element.ariaBusy = Boolean(isLoading);
    drawSlider(Number(state.address.get("min-score")) || search?.threshold || 0);
    drawCounts(value ?? (isSameSearch ? previous.value : null), error, state.isLive);
  }

  return {
    label: "Timeline",
    element,
    draw,
    isOffered: (search) => search?.query.is_single_pose ?? true,
    remark: () => "Where it occurs in each film",
    exportLabel: () => "Export the table",
    export: () => download("counts", { address: countedFields() }, "the table"),
  };
}

const countedFields = () => searchFields("min-score");

function withoutThreshold(address) {
  const fields = new URLSearchParams(address);
  fields.delete("min-score");
  return String(fields);
}
