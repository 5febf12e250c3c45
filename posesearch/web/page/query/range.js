// Choosing a movement's range: two handles on a close-up of the film, which shows cuts and where people are followed.

import { fill, h, styled } from "../dom.js";
import { formatDuration, formatTime } from "../format.js";
import { clamp } from "../skeleton.js";
import { whenChanged } from "../store.js";
import { lastFrameTime } from "./scrubber.js";

export const MIN_SECONDS = 0.3; // the shortest movement that the server takes
const DEFAULT_SECONDS = 2;
const REACH = 6; // seconds that the close-up shows to either side of its center
const STEPS_A_SECOND = 50;

const inFilm = (film, seconds) =>
  Math.floor(STEPS_A_SECOND * clamp(seconds, 0, lastFrameTime(film)) + 1e-6) / STEPS_A_SECOND;

/** A new range around a time. */
export const rangeAround = (film, time) =>
  [time - DEFAULT_SECONDS / 2, time + DEFAULT_SECONDS / 2].map((seconds) => inFilm(film, seconds));

/** The [start, end] of the film that the close-up shows. */
export const closeUp = (film, { center, range }) =>
  [Math.min(center - REACH, range[0]), Math.max(center + REACH, range[1])].map((seconds) =>
    inFilm(film, seconds),
  );

/** Make the range's track. `onmove` gets the range, the moved handle's time, and whether it was let go. */
export function rangeTrack(onmove) {
  const [first, last] = ["Start of the movement", "End of the movement"].map((label) =>
    h("input", {
      type: "range",
      "aria-label": label,
      step: 1 / STEPS_A_SECOND,
      oninput: ({ target }) => moved(target, false),
      onchange: ({ target }) => moved(target, true),
    }),
  );
  const [marks, playhead, caption] = [h(".range-marks"), h(".playhead"), h("p.caption")];
  const track = h(".range", {}, h(".range-inner", {}, marks, playhead), first, last);

  function moved(handle, isReleased) {
    if (handle === first) first.value = Math.min(first.valueAsNumber, last.valueAsNumber - MIN_SECONDS);
    else last.value = Math.max(last.valueAsNumber, first.valueAsNumber + MIN_SECONDS);
    onmove([first.valueAsNumber, last.valueAsNumber], handle.valueAsNumber, isReleased);
  }

  const share = (seconds) => clamp((seconds - first.min) / (first.max - first.min), 0, 1);

  const drawMarks = whenChanged((outline, tracks) => {
    const cuts = outline?.cuts.map((time) =>
      styled(h(".cut", { title: `Cut at ${formatTime(time, 2)}` }), { "--at": share(time) }),
    );
    const spans = JSON.parse(tracks).flatMap((id, row) => {
      const span = outline?.tracks.find(({ track }) => track === id);
      if (!span) return [];
      const title = `Followed from ${formatTime(span.start, 2)} to ${formatTime(span.end, 2)}`;
      return styled(h(row ? ".followed.partner" : ".followed", { title }), {
        "--from": share(span.start),
        "--to": share(span.end),
      });
    });
    fill(marks, cuts, spans);
  });

  return {
    element: h("div", {}, track, caption),

    /** `outline` has the `cuts` and `tracks` between the `limits`, and `tracks` names those that are searched for. */
    draw({ limits: [min, max], range, time, outline, tracks }) {
      [first, last].forEach((handle, side) => Object.assign(handle, { min, max, value: range[side] }));
      styled(track, { "--from": share(range[0]), "--to": share(range[1]), "--at": share(time) });
      drawMarks(outline, JSON.stringify(tracks));
      const [start, end] = range;
      fill(caption, `${formatTime(start, 2)} to ${formatTime(end, 2)} · ${formatDuration(end - start)}`);
    },
  };
}
