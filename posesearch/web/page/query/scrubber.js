// Choosing a time in a film: a slider, buttons that step, and a field to type in.

import { iconButton } from "../controls.js";
import { fill, h } from "../dom.js";
import { formatTime, parseTime } from "../format.js";
import { clamp } from "../skeleton.js";
import { whenChanged } from "../store.js";

export const lastFrameTime = (film) => Math.max(film.seconds - 1 / film.rate, 0);

/** Why a typed time cannot be used in a film, if it cannot. */
function timeError(text, film) {
  const seconds = parseTime(text);
  if (Number.isNaN(seconds))
    return `“${text}” is not a time. Write seconds or [h:]m:s, as in 83.5 or 1:23.5.`;
  return seconds > film.seconds
    ? `This film ends at ${formatTime(film.seconds, 2)}. Type an earlier time.`
    : "";
}

/** Make the scrubber. `onseek` gets a time in seconds, and `draw(film, time)` shows one. */
export function scrubber(onseek) {
  let shown = null;
  const error = h("p.hint.failure", { role: "alert" });
  const seek = (seconds) => onseek(clamp(seconds, 0, lastFrameTime(shown.film)));
  const slider = h("input", {
    type: "range",
    "aria-label": "Time in the film",
    oninput: () => seek(slider.valueAsNumber / shown.film.rate),
  });
  const onkeydown = ({ key }) => key === "Enter" && readField();
  const field = h("input.clock", { "aria-label": "Time", onchange: readField, onkeydown });

  function readField() {
    if (field.value === formatTime(shown.time, 2)) return showError(""); // which may be rounded to another frame
    const problem = timeError(field.value, shown.film);
    showError(problem);
    if (!problem) seek(parseTime(field.value));
  }

  function showError(text) {
    fill(error, text);
    field.ariaInvalid = Boolean(text);
  }

  function step(iconName, label, framesAt) {
    const onclick = () => seek(shown.time + framesAt(shown.film.rate) / shown.film.rate);
    return iconButton(iconName, label, onclick, { "data-repeats": true });
  }

  const steps = [
    step("rewind", "A second back", (rate) => -Math.round(rate)),
    step("back", "A frame back", () => -1),
    field,
    step("on", "A frame on", () => 1),
    step("forward", "A second on", (rate) => Math.round(rate)),
  ];

  // Only when the position changes, or it would overwrite what is being typed.
  const drawPosition = whenChanged((key, time) => {
    slider.max = Math.round(lastFrameTime(shown.film) * shown.film.rate);
    slider.value = time * shown.film.rate;
    slider.ariaValueText = field.value = formatTime(time, 2);
    showError("");
  });

  return {
    element: h(".scrubber", {}, slider, h(".steps", {}, steps), error),
    draw(film, time) {
      shown = { film, time };
      drawPosition(film.key, time);
    },
  };
}
