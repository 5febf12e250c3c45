// The dialog that plays a hit: by itself, or in step beside the movement that was searched for.

import { button, iconButton } from "../controls.js";
import { dialog } from "../dialogs.js";
import { fill, h, onKeys, styled } from "../dom.js";
import { formatTime } from "../format.js";
import { icon } from "../icons.js";
import { clamp } from "../skeleton.js";
import { beginAction, state, update } from "../store.js";
import { hitTitle, moreLike } from "./card.js";
import { clipView } from "./clip.js";
import { stickmenSwitch, toggleStickmen } from "./stickmen.js";
import { isMarkable, markOf, setMark } from "./marks.js";

const MARGIN = 1; // seconds that play before and after a pose
const CATCH_UP = 0.25; // seconds in which the query makes up what it is out of step
const MAX_LAG = 0.5; // seconds out of step from which it seeks instead

let openDialog = null;

/** Play one of some hits. The list stays as it is while the player is open, also if marks rank it anew. */
export function openPlayer(hits, index, query = null) {
  beginAction();
  update({ player: { hits, index, query } });
}

const closePlayer = () => update({ player: null });

/** Open, redraw or close the player, as `state.player` says. */
export function drawPlayer() {
  if (state.player) return (openDialog ??= playerDialog()).draw();
  openDialog?.close();
  openDialog = null;
}

/** A refusal to play, as without a click in some browsers, leaves the video paused. */
const setPlaying = (video, isPlaying) => (isPlaying ? video.play().catch(() => {}) : video.pause());

/** A seek stalls the picture, so the query keeps in step with the hit by changing its speed. */
function keepInStep(follower, leader) {
  const [[start, end], [leaderStart, leaderEnd]] = [follower.bounds(), leader.bounds()];
  const matching = (time) => start + ((end - start) * (time - leaderStart)) / (leaderEnd - leaderStart);
  const [due, isPaused] = [matching(leader.now()), leader.video.paused];
  if (isPaused !== follower.video.paused && !follower.video.ended) setPlaying(follower.video, !isPaused);
  if (follower.video.seeking) return;
  const allowedLag = isPaused || follower.video.ended ? 0.1 : MAX_LAG;
  if (Math.abs(due - follower.now()) > allowedLag) return follower.seek(due);
  const speed = (matching(leader.now() + CATCH_UP) - follower.now()) / CATCH_UP;
  follower.video.playbackRate = clamp(speed, 0.1, 4);
}

const currentHit = () => state.player.hits[state.player.index];

/** Go on or back by some hits, and return whether there is one. */
function step(count) {
  const index = state.player.index + count;
  if (state.player.hits[index]) update({ player: { ...state.player, index } });
  return index === state.player.index;
}

function markAndGoOn(verdict) {
  if (!isMarkable(currentHit())) return;
  setMark(currentHit(), verdict);
  if (!step(1)) closePlayer();
}

function searchForHit() {
  moreLike(currentHit());
  closePlayer();
}

const captioned = (clip, text) =>
  styled(h("figure", {}, clip.element, h("figcaption", {}, text)), { "--shape": clip.aspect });

function playerDialog() {
  let loaded = null; // `{ hit, revision, main, beside }`: the clips on the screen, and what they were loaded for
  const [title, screens, clock, details] = [h("span"), h(".screens"), h("span.clock"), h("span.details")];
  const togglePause = () => loaded.main.isReady && setPlaying(loaded.main.video, loaded.main.video.paused);
  const repeats = { "data-repeats": true };
  const pauseButton = iconButton("pause", "Pause or play", togglePause, repeats);
  const slider = h("input", {
    type: "range",
    step: "any",
    "aria-label": "Time",
    oninput: () => loaded.main.isReady && loaded.main.seek(slider.valueAsNumber),
    onpointerup: () => element.focus(), // or the slider would keep the arrow keys
  });
  const transport = h(".transport", {}, pauseButton, h(".span", {}, slider), clock);
  const stickmen = stickmenSwitch();
  const previous = iconButton("back", "Previous", () => step(-1), repeats);
  const next = iconButton("on", "Next", () => step(1), repeats);
  const right = button("chip", "right", "Right", () => markAndGoOn("right"));
  const wrong = button("chip", "wrong", "Wrong", () => markAndGoOn("wrong"));
  const actions = h(
    ".chips",
    {},
    button("chip", "search", "More like this", searchForHit),
    right,
    wrong,
    stickmen.element,
  );
  const footer = h("footer", {}, actions, h(".steps", {}, details, previous, next));
  const element = dialog("player", title, screens, transport, footer);
  element.tabIndex = -1;
  element.focus();

  // On the document, since the focus leaves the dialog when a focused button is hidden or disabled.
  const listening = new AbortController();
  const keys = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    " ": togglePause,
    m: searchForHit,
    s: toggleStickmen,
    y: () => markAndGoOn("right"),
    n: () => markAndGoOn("wrong"),
  };
  const isOnTop = () => element.open && [...document.querySelectorAll("dialog[open]")].at(-1) === element;
  const ownKeys = Object.entries(keys).map(([key, action]) => [key, () => isOnTop() && action()]);
  onKeys(document, Object.fromEntries(ownKeys), { signal: listening.signal });
  element.addEventListener("close", () => {
    listening.abort();
    if (openDialog === player && state.player?.hits === loaded.hits) closePlayer();
    else if (openDialog === player) {
      openDialog = null; // another hit was opened before this event came
      update();
    }
  });

  async function load(hit, { hits, query }) {
    const margin = query?.range ? 0 : MARGIN;
    const main = clipView(hit, hit.start - margin, hit.end + margin);
    const beside = query?.range && clipView(query, ...query.range);
    loaded = { hit, hits, main, beside, revision: state.status.revision };
    const hitCaption = hit.mirrored ? "Hit, mirrored" : "Hit";
    fill(screens, beside ? [captioned(beside, "Your movement"), captioned(main, hitCaption)] : main.element);
    element.classList.toggle("pair", Boolean(beside));
    transport.hidden = !hit.film.rate;
    await Promise.all([main.ready, beside?.ready]);
    if (!main.isReady || main !== loaded.main || !element.open) return;
    const [start, end] = main.bounds();
    const share = (seconds) => clamp((seconds - start) / (end - start), 0, 1);
    Object.assign(slider, { min: start, max: end });
    styled(transport, { "--from": share(hit.start), "--to": share(hit.end) });
    if (beside) beside.video.muted = true;
    const drawPauseButton = () => fill(pauseButton, icon(main.video.paused ? "play" : "pause"));
    Object.assign(main.video, {
      loop: true,
      onclick: togglePause,
      onplay: drawPauseButton,
      onpause: drawPauseButton,
    });
    setPlaying(main.video, true);
    drawPauseButton();
  }

  function followVideo() {
    if (!element.open) return;
    if (loaded?.main.isReady) {
      slider.value = loaded.main.now();
      fill(clock, formatTime(loaded.main.now(), 1));
      if (loaded.beside?.isReady) keepInStep(loaded.beside, loaded.main);
    }
    requestAnimationFrame(followVideo);
  }

  function draw() {
    const [{ hits, index }, hit] = [state.player, currentHit()];
    const mayWorkNow = loaded?.main.hasFailed && loaded.revision !== state.status.revision;
    if (element.open && (hit !== loaded?.hit || mayWorkNow)) load(hit, state.player);
    stickmen.draw();
    element.ariaLabel = hitTitle(hit);
    fill(title, hitTitle(hit));
    fill(details, `${index + 1} of ${hits.length} · score ${hit.score.toFixed(2)}`);
    [previous.disabled, next.disabled] = [index === 0, index === hits.length - 1];
    right.hidden = wrong.hidden = !isMarkable(hit);
    [right.ariaPressed, wrong.ariaPressed] = [markOf(hit) === "right", markOf(hit) === "wrong"];
  }

  followVideo();
  const player = { draw, close: () => element.close() };
  return player;
}
