// The Film tab: searching for somebody in an indexed film, at one frame or through a range of time.
//
// `state.film` has the film's `key` and the `time` of the frame to show. With Movement on it also has a `range`, the
// `center` of the range's close-up, and `searchedAs`: the moment in the address, if that came from this range.

import { navigate, searchFor } from "../address.js";
import { call } from "../api.js";
import { button, loadingState, toggle } from "../controls.js";
import { showError } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { formatMoment, formatTime } from "../format.js";
import { icon } from "../icons.js";
import { pickFilm, unreachableNotice } from "../library/films.js";
import { continueIndexing } from "../library/folders.js";
import { resource } from "../resource.js";
import { currentSearch } from "../search/results.js";
import { clamp } from "../skeleton.js";
import { isIndexing } from "../status.js";
import { beginAction, state, update, whenChanged } from "../store.js";
import { frameUrl, posterTime, retryUrl } from "../thumbnails.js";
import { choosingHint, peoplePicker, placeholder } from "./people.js";
import { closeUp, MIN_SECONDS, rangeAround, rangeTrack } from "./range.js";
import { scrubber } from "./scrubber.js";
import { searchedMoment } from "./searched.js";

const NOTICEABLE = 0.15; // seconds by which a range must be shortened for that to be more than rounding

async function loadImage(url) {
  await h("img", { src: url }).decode();
  return url;
}

/** A frame's picture and its people, which are drawn only together. */
async function loadFrame({ film, time }) {
  const image = loadImage(frameUrl(film, time))
    .catch(() => loadImage(retryUrl(film, time)))
    .catch(() => null);
  const found = await call("people", { film, time });
  return { ...found, width: found.film.width, height: found.film.height, image: await image };
}

const frames = resource(loadFrame, { keep: 8 });
const outlines = resource("cuts_and_tracks");

/** Show a film in the Film tab. */
export function openFilm(film) {
  navigate({ view: null });
  update({ input: "film", film: { key: film.key, time: posterTime(film), range: null }, pairing: null });
}

function move(changes) {
  beginAction();
  update({ film: { ...state.film, ...changes } });
}

/** A range stays as long as the time is in its close-up. */
function seek(film, time) {
  const [start, end] = state.film.range ? closeUp(film, state.film) : [-Infinity, Infinity];
  const isNear = start <= time + NOTICEABLE && time - NOTICEABLE <= end;
  move(isNear ? { time } : { time, center: time, range: rangeAround(film, time), searchedAs: null });
}

/** Some people as they are numbered at another time; null unless all of them are there. */
async function sameTracksAt(people, key, time) {
  const frame = await call("people", { film: key, time });
  const found = people.map(({ track }) => frame.people.find((person) => person.track === track));
  return found.every(Boolean) ? found : null;
}

/** The part of a range through which all of some people are followed. */
async function followedPart(people, key, [start, end]) {
  const { tracks } = await call("cuts_and_tracks", { film: key, start, end });
  const spans = people.map((person) => tracks.find(({ track }) => track === person.track));
  if (!spans.every(Boolean)) return [start, start];
  return [
    Math.max(start, ...spans.map((span) => span.start)),
    Math.min(end, ...spans.map((span) => span.end)),
  ];
}

/**
 * Search for people who were chosen in a frame. If a new time was set before its frame had come, they are taken at
 * that time where they can be followed to it, and else as they were seen.
 */
async function search(chosen, frame) {
  const [isLastAction, position] = [beginAction(), state.film];
  let [people, times] = [chosen, [frame.time]];
  if (position.range) {
    times = (await followedPart(chosen, position.key, position.range)).map((time) => Number(time.toFixed(3)));
    const isLongEnough = times[1] - times[0] > MIN_SECONDS - 0.01;
    people = isLongEnough && (await sameTracksAt(chosen, position.key, (times[0] + times[1]) / 2));
  } else if (position.time !== frame.time) {
    const moved = await sameTracksAt(chosen, position.key, position.time);
    if (moved) [people, times] = [moved, [position.time]];
  }
  if (!isLastAction()) return;
  if (!people) {
    const who = chosen.length > 1 ? "These two are" : "This person is";
    throw new Error(
      `${who} not in view for ${MIN_SECONDS} s of the range. Move its handles, or click somebody else.`,
    );
  }
  const moment = formatMoment(
    position.key,
    times,
    people.map(({ number }) => number),
  );
  searchFor({ moment }, { poses: people.map(({ points }) => points) });
  // The frame that is shown must be one of those that are searched with; a range's end is already the next one.
  const time = position.range ? clamp(position.time, times[0], times[1] - 1 / frame.film.rate) : times[0];
  update({ film: { ...position, time, searchedAs: moment } });
}

const trySearch = (people, frame) => people.length && search(people, frame).catch(showError);

/** Those of a frame's people who are searched for: in this very frame, or in a movement near it. */
function searchedIn(frame) {
  const moment = searchedMoment();
  if (moment?.key !== frame.film.key) return [];
  if (moment.range ? !isRangeSearched() : Math.abs(moment.time - frame.time) * frame.film.rate > 0.5)
    return [];
  return moment.people.flatMap(({ track }) => frame.people.find((person) => person.track === track) ?? []);
}

/** Whether the movement in the address is the one that this tab's range stands for. */
function isRangeSearched() {
  const [moment, { range, searchedAs }] = [searchedMoment(), state.film];
  if (!moment?.range || !range) return false;
  return searchedAs === state.address.get("moment") || String(range) === String(moment.range);
}

/** The range that is really searched, and why, if it is shorter than the one that was set. */
function shortenedRange(outline) {
  const { range, isDragged } = state.film;
  if (isDragged || !isRangeSearched()) return null;
  const searched = currentSearch().value?.query.range ?? searchedMoment().range;
  const lost = searched.filter((time, side) => Math.abs(time - range[side]) > NOTICEABLE);
  if (!lost.length) return null;
  const reasons = lost.map((time) => {
    const isCut = outline?.cuts.some((cut) => Math.abs(cut - time) < NOTICEABLE);
    return `${isCut ? "there is a cut" : "the person is lost"} at ${formatTime(time, 2)}`;
  });
  return { range: searched, reason: `The range is shortened: ${reasons.join(", and ")}.` };
}

function notIndexedNotice(film) {
  const text = `This part of the film is not indexed yet: indexing has reached ${formatTime(film.indexed_until)}.`;
  return [
    h("span", {}, text),
    !isIndexing() && button("chip", "play", "Continue", () => continueIndexing(film)),
  ];
}

export function filmInput() {
  let frame = null; // the one on the screen
  const choose = async () => {
    const film = await pickFilm();
    if (film) openFilm(film);
  };
  const start = placeholder("film", "Choose a film", "Scrub to a moment, and click a person.", choose);
  const spinner = h(".stage.blank", {}, loadingState("Reading the film…"));
  const name = h("span");
  const nameButton = h(
    "button.picker",
    { type: "button", onclick: choose },
    icon("film"),
    name,
    icon("down"),
  );
  const picker = peoplePicker(trySearch, (person) => person.track);
  const position = scrubber((time) => seek(frame.film, time));
  const track = rangeTrack((range, time, isReleased) => {
    const isSearched = isRangeSearched();
    move({ range, time, isDragged: !isReleased, searchedAs: isSearched && state.address.get("moment") });
    if (isReleased && isSearched) trySearch(searchedMoment().people, frame);
  });
  const movement = toggle("Movement", (isOn) => {
    const [people, { time }] = [searchedIn(frame), state.film];
    move({ range: isOn ? rangeAround(frame.film, time) : null, center: time, searchedAs: null });
    trySearch(people, frame);
  });
  const modes = h(".chips.modes", {}, movement, picker.pairToggle);
  const [hint, notice] = [h("p.hint", { role: "status" }), h(".hint.with-button", { role: "status" })];
  const failure = h("p.hint.failure", { role: "alert" });
  const element = h(".film-input");

  const drawNotice = whenChanged(({ film, is_indexed }) =>
    fill(notice, is_indexed ? unreachableNotice(film) : notIndexedNotice(film)),
  );

  /** Returns why the range is shortened, if it is. */
  function drawRange(film) {
    const limits = closeUp(film, state.film);
    const outline = outlines.get({ film: film.key, start: limits[0], end: limits[1] }).value;
    const shortened = shortenedRange(outline);
    const tracks = isRangeSearched() ? searchedMoment().people.map((person) => person.track) : [];
    track.draw({
      limits,
      range: shortened?.range ?? state.film.range,
      time: state.film.time,
      outline,
      tracks,
    });
    return shortened?.reason;
  }

  function draw() {
    if (!state.film) return fill(element, start);
    const { key, time, range } = state.film;
    const { value, error, previous } = frames.get({ film: key, time });
    if (error) return fill(element, start, fill(failure, error.message));
    frame = value ?? (previous?.request.film === key ? previous.value : null);
    if (!frame) return fill(element, spinner);
    const { film, people, is_indexed } = frame;
    const chosenCount = picker.draw(frame, searchedIn(frame));
    picker.element.ariaBusy = frame.time !== time;
    fill(name, film.name);
    [movement.on, movement.hidden] = [Boolean(range), !film.rate];
    if (film.rate) position.draw(film, time);
    const reason = range && drawRange(film);
    fill(hint, reason || (is_indexed && choosingHint(people.length, chosenCount)));
    drawNotice(frame, isIndexing());
    const controls = film.rate > 0 && [position.element, range && track.element];
    fill(element, nameButton, picker.element, controls, modes, notice, hint);
  }

  return { label: "Film", element, draw };
}
