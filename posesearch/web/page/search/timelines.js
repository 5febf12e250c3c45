// Where in each film the pose occurs, and how much.

import { address, go } from "../address.js";
import { call, latest } from "../api.js";
import { state, waiting } from "../controls.js";
import { complain } from "../dialogs.js";
import { fill, h, styled, whenNear } from "../dom.js";
import { clock, counted, duration, percent } from "../words.js";
import { poster } from "../stills.js";
import { play } from "./player.js";

const ROWS = 50; // drawn at a time

/** A film's people are looked up only when one of its hits is clicked. */
async function open(film, time, question) {
  const hits = await call("film_hits", { address: question, film: film.key });
  if (hits.length) play(hits, hits.find((hit) => hit.time >= time) ?? hits.at(-1));
}

function row({ film, spans, hits, seconds, share }, least, question) {
  const ticks = spans.map(([start, end, time, score]) => {
    const title = `${clock(time, 1)}, score ${score.toFixed(2)}`;
    const onclick = () => open(film, time, question).catch(complain);
    return styled(
      h("button.tick", { type: "button", title, "aria-label": `Play ${film.name} at ${title}`, onclick }),
      {
        left: `${(100 * start) / film.seconds}%`,
        width: `${(100 * (end - start)) / film.seconds}%`,
        "--strength": (score - least) / (1 - least || 1),
      },
    );
  });
  const name = h(
    ".caption",
    {},
    h("span.name", { title: film.path }, film.name),
    h("span.details", {}, clock(film.seconds)),
  );
  const figures = [String(hits), duration(seconds), share === null ? "–" : percent(share)];
  return h(
    hits ? "tr" : "tr.none",
    {},
    h("td.poster", {}, poster(film)),
    h("th", { scope: "row" }, name, h(".strip", {}, ticks)),
    figures.map((text) => h("td", {}, text)),
  );
}

export function timelinesView() {
  const [value, body, summary] = [h("output"), h("div"), h("p")];
  const least = h("input", {
    type: "range",
    min: 0.3,
    max: 0.99,
    step: 0.01,
    oninput: () => (value.textContent = least.valueAsNumber.toFixed(2)),
    onchange: () => go({ "min-score": least.value }),
  });
  const element = h(
    ".timelines",
    {},
    h(".lead", {}, summary, h("label", {}, "Count scores from", least, value)),
    body,
  );
  let shown = null;

  function draw({ films, pictures, least: score }, question) {
    films.sort((a, b) => (b.share ?? 0) - (a.share ?? 0) || a.film.name.localeCompare(b.film.name));
    const sum = (name) => films.reduce((total, film) => total + film[name], 0);
    const inFilms = `${counted(sum("hits"), "hit")}, ${duration(sum("seconds"))} in all, in ${films.filter(({ hits }) => hits).length} of ${counted(films.length, "film")}.`;
    summary.textContent = [
      films.length && inFilms,
      pictures.all && `${pictures.hits} of ${counted(pictures.all, "picture")} show it.`,
    ]
      .filter(Boolean)
      .join(" ");
    [least.value, value.textContent] = [score, score.toFixed(2)];
    const share = h(
      "th",
      { title: "Of the time in which somebody shows the limbs that you search for" },
      "Share in view",
    );
    const head = h(
      "thead",
      {},
      h("tr", {}, h("td.poster"), h("th", {}, "Film"), h("th", {}, "Hits"), h("th", {}, "Time"), share),
    );
    const [rows, end] = [h("tbody"), h("div")];
    const extend = () => rows.append(...films.splice(0, ROWS).map((film) => row(film, score, question)));
    fill(body, films.length && [h("table", {}, head, rows), end]);
    extend();
    whenNear(end, extend);
  }

  const count = latest(async (question) => {
    element.ariaBusy = true;
    if (!body.querySelector("table")) fill(body, waiting("Counting in every frame of every film…"));
    try {
      draw(await call("timelines", { address: question }), question);
    } catch (error) {
      shown = null;
      fill(body, state("This cannot be counted", error.message));
    }
    element.ariaBusy = false;
  });

  return {
    element,
    forget: () => (shown = null),
    show(question) {
      const wanted = `${question}&${new URLSearchParams({ "min-score": address.get("min-score") ?? "" })}`;
      if (wanted !== shown) count((shown = wanted));
    },
  };
}
