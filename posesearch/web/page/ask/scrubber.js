// Choosing a time in a film, and a range about it.

import { iconButton } from "../controls.js";
import { h, styled } from "../dom.js";
import { clamp } from "../skeleton.js";
import { clock, duration } from "../words.js";

const REACH = 6; // seconds that the range's track shows to either side
const USUAL = 2; // seconds of a new range
const SHORTEST = 0.3;

const lastFrame = (film) => Math.max(film.seconds - 1 / film.rate, 0);
const slider = (label, attributes) => h("input", { type: "range", "aria-label": label, ...attributes });

export function scrubber(onchange) {
  let [film, time] = [null, 0];
  const track = slider("Time in the film", { oninput: () => seek(track.valueAsNumber / film.rate) });
  const field = h("input.clock", {
    "aria-label": "Time",
    onchange: () =>
      seek(
        field.value
          .replace(",", ".")
          .split(":")
          .reduce((sum, part) => sum * 60 + Number(part), 0),
      ),
  });
  const step = (picture, label, frames) =>
    iconButton(picture, label, () => seek(time + frames() / film.rate));

  function set(newFilm, seconds) {
    [film, time] = [newFilm, seconds];
    if (!film.rate) return;
    track.max = Math.round(lastFrame(film) * film.rate);
    track.value = time * film.rate;
    track.ariaValueText = field.value = clock(time, 2);
  }

  function seek(seconds) {
    set(film, Number.isFinite(seconds) ? clamp(seconds, 0, lastFrame(film)) : time);
    onchange(time);
  }

  const steps = [
    step("rewind", "A second back", () => -Math.round(film.rate)),
    step("back", "A frame back", () => -1),
    field,
    step("on", "A frame on", () => 1),
    step("forward", "A second on", () => Math.round(film.rate)),
  ];
  return { element: h(".scrubber", {}, track, h(".steps", {}, steps)), set };
}

/** Two handles on a close-up of the film. `onchange` gets the moved one's time, and whether it was let go. */
export function rangeTrack(onchange) {
  const [first, last] = ["Start of the movement", "End of the movement"].map((label) =>
    slider(label, {
      step: 0.02,
      oninput: ({ target }) => {
        if (target === first) first.value = Math.min(first.value, last.value - SHORTEST);
        else last.value = Math.max(last.value, first.valueAsNumber + SHORTEST);
        draw();
        onchange(target.valueAsNumber, false);
      },
      onchange: ({ target }) => onchange(target.valueAsNumber, true),
    }),
  );
  const [track, caption] = [h(".range", {}, first, last), h("p.caption")];
  const bounds = () => [first.valueAsNumber, last.valueAsNumber];

  function draw() {
    const [start, end] = bounds();
    const share = (seconds) => (seconds - first.min) / (first.max - first.min);
    styled(track, { "--from": share(start), "--to": share(end) });
    caption.textContent = `${clock(start, 2)} to ${clock(end, 2)} · ${duration(end - start)}`;
  }

  function around(film, time, given) {
    if (!film.rate) return;
    const ends = given ?? [time - USUAL / 2, time + USUAL / 2];
    const limits = [Math.min(time - REACH, ends[0]), Math.max(time + REACH, ends[1])];
    const [min, max] = limits.map((seconds) => Math.floor(50 * clamp(seconds, 0, lastFrame(film))) / 50);
    [first, last].forEach((handle, side) => Object.assign(handle, { min, max, value: ends[side] }));
    draw();
  }

  return {
    element: h("div", {}, track, caption),
    around,
    bounds,
    middle: () => (bounds()[0] + bounds()[1]) / 2,
  };
}
