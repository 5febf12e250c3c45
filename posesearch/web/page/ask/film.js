// Asking with somebody in an indexed film: at one frame, or through a range of time.

import { address, ask } from "../address.js";
import { call, latest } from "../api.js";
import { button, toggle } from "../controls.js";
import { fill, h } from "../dom.js";
import { icon } from "../icons.js";
import { pickFilm } from "../library/films.js";
import { posterTime, stillAddress } from "../stills.js";
import { rangeTrack, scrubber } from "./scrubber.js";
import { invitation, peopleStage } from "./stage.js";

export function filmWay() {
  let [film, time, asked] = [null, 0, null];
  let followed = []; // the tracks of the chosen people, who stay chosen while the range changes
  const element = h(".film-way");
  const stage = peopleStage(search);
  const position = scrubber((seconds) => {
    [time, followed] = [seconds, []];
    range.around(film, time);
    look(numberedAt());
  });
  const range = rangeTrack((seconds, isSettled) => look(isSettled ? numberedAt() : seconds, isSettled));
  const moving = toggle("Movement", () => {
    range.around(film, time);
    layOut();
    look(numberedAt(), true);
  });
  const numberedAt = () => (moving.on ? range.middle() : time);

  function search(people) {
    const numbers = people.map(({ number }) => number);
    followed = people.map(({ track }) => track);
    const when = (moving.on ? range.bounds() : [time]).map((seconds) => seconds.toFixed(3)).join("-");
    asked = `${film.key}@${when}#${numbers.join("+")}`;
    ask({ moment: asked });
  }

  /** The frame and its people change together, once both have come. */
  const look = latest(async (seconds, isAsking = false) => {
    const image = h("img", { src: stillAddress(film, seconds) });
    const frame = image.decode().then(
      () => image.src,
      () => null,
    );
    try {
      const found = await call("people", { film: film.key, time: seconds });
      const numbers = followed.flatMap(
        (track) => found.people.find((each) => each.track === track)?.number ?? [],
      );
      stage.show(found.film, await frame, found.people, numbers);
      if (isAsking) stage.choose(numbers);
    } catch (error) {
      stage.hint.textContent = error.message;
    }
  });

  function layOut() {
    if (!film) {
      const zone = invitation("film", "Choose a film", "Scrub to a moment, and click a person.", choose);
      return fill(element, zone);
    }
    const name = button("picker", film.rate ? "film" : "picture", film.name, choose);
    name.append(icon("down"));
    const controls = film.rate > 0 && [position.element, moving.on && range.element];
    const focused = document.activeElement;
    fill(
      element,
      name,
      stage.element,
      controls,
      h(".chips", {}, film.rate > 0 && moving, stage.pairing),
      stage.hint,
    );
    focused.focus({ preventScroll: true });
  }

  async function choose() {
    const chosen = await pickFilm();
    if (chosen) begin(chosen);
  }

  const begin = (chosen) => show({ film: chosen, time: posterTime(chosen), people: [] });

  function show(query) {
    if (!query?.film) return;
    ({ film, time } = query);
    [asked, moving.on] = [null, Boolean(query.range)];
    position.set(film, time);
    range.around(film, time, query.range);
    layOut();
    followed = query.people.map(({ track }) => track);
    stage.pairing.on = followed.length > 1;
    look(numberedAt());
  }

  layOut();
  const owns = () => asked !== null && address.get("moment") === asked;
  return { element, show, begin, owns };
}
