// The dialog that plays a hit: by itself, or in step beside the movement that was asked for.

import { button, iconButton, toggle } from "../controls.js";
import { dialog } from "../dialogs.js";
import { fill, h, onKeys, styled } from "../dom.js";
import { icon } from "../icons.js";
import { clamp } from "../skeleton.js";
import { clock } from "../words.js";
import { isMarkable, moreLike, place } from "./card.js";
import { mark } from "./marks.js";
import { screen } from "./screen.js";

const LEAD = 1; // seconds that play before and after a pose
const CATCH_UP = 0.25; // seconds in which the query makes up what it is out of step
const JUMP = 0.5; // seconds out of step from which it seeks instead

/** A seek stalls the picture, so the query keeps in step by changing its speed. */
function keepInStep(follower, leader) {
  const [[early, late], [from, to]] = [follower.bounds(), leader.bounds()];
  const matching = (time) => early + ((late - early) * (time - from)) / (to - from);
  const due = matching(leader.now());
  const isPaused = leader.video.paused;
  if (isPaused !== follower.video.paused && !follower.video.ended)
    follower.video[isPaused ? "pause" : "play"]()?.catch(() => {});
  if (follower.video.seeking) return;
  if (Math.abs(due - follower.now()) > (isPaused || follower.video.ended ? 0.1 : JUMP))
    return follower.seek(due);
  follower.video.playbackRate = clamp(
    (matching(leader.now() + CATCH_UP) - follower.now()) / CATCH_UP,
    0.1,
    4,
  );
}

export function play(hits, first, query) {
  let [hit, main, beside] = [null, null, null];
  const [title, screens, time, score] = [h("span"), h(".screens"), h("span.clock"), h("span.details")];
  const pause = () => main.isReady && main.video[main.video.paused ? "play" : "pause"]()?.catch(() => {});
  const pauser = iconButton("pause", "Pause or play", pause, { autofocus: true });
  const track = h("input", {
    type: "range",
    step: "any",
    "aria-label": "Time",
    oninput: () => main.seek(track.valueAsNumber),
  });
  const transport = h(".transport", {}, pauser, h(".span", {}, track), time);
  const skeleton = toggle("Skeleton", (on) => screens.classList.toggle("bare", !on));
  const turn = (count) => () => hits[hits.indexOf(hit) + count] && show(hits[hits.indexOf(hit) + count]);
  const [previous, next] = [iconButton("back", "Previous", turn(-1)), iconButton("on", "Next", turn(1))];
  const like = () => (element.close(), moreLike(hit));
  const canMark = isMarkable(first);
  const judge = (verdict) => () =>
    canMark && (mark(hit, verdict), hit === hits.at(-1) ? element.close() : turn(1)());
  const actions = [
    button("chip", "search", "More like this", like),
    canMark && [
      button("chip", "right", "Right", judge("right")),
      button("chip", "wrong", "Wrong", judge("wrong")),
    ],
    skeleton,
  ];
  const footer = h("footer", {}, h(".chips", {}, actions), h(".steps", {}, score, previous, next));
  const element = dialog("player", title, screens, transport, footer);
  onKeys(element, {
    ArrowLeft: turn(-1),
    ArrowRight: turn(1),
    " ": pause,
    m: like,
    y: judge("right"),
    n: judge("wrong"),
  });
  skeleton.on = true;

  async function show(chosen) {
    hit = chosen;
    const lead = query?.range ? 0 : LEAD;
    const mine = (main = screen(hit, hit.start - lead, hit.end + lead));
    beside = query?.range && screen(query, ...query.range);
    title.textContent = element.ariaLabel = place(hit);
    score.textContent = `${hits.indexOf(hit) + 1} of ${hits.length} · score ${hit.score.toFixed(2)}`;
    [previous.disabled, next.disabled] = [hit === hits[0], hit === hits.at(-1)];
    const captioned = (each, text) =>
      styled(h("figure", {}, each.element, h("figcaption", {}, text)), { "--shape": each.shape });
    fill(
      screens,
      beside
        ? [captioned(beside, "Your movement"), captioned(main, hit.mirrored ? "Hit, mirrored" : "Hit")]
        : main.element,
    );
    element.classList.toggle("pair", Boolean(beside));
    transport.hidden = !hit.film.rate;
    for (const each of [main, beside].filter(Boolean)) each.ready.then((isReady) => (each.isReady = isReady));
    const [isReady] = await Promise.all([main.ready, beside?.ready]);
    if (!isReady || mine !== main || !element.open) return;
    const [start, end] = main.bounds();
    const share = (seconds) => clamp((seconds - start) / (end - start), 0, 1);
    Object.assign(track, { min: start, max: end });
    styled(transport, { "--from": share(hit.start), "--to": share(hit.end) });
    if (beside) beside.video.muted = true;
    main.video.loop = true;
    main.video.onclick = pause;
    main.video.onplay = main.video.onpause = () => fill(pauser, icon(main.video.paused ? "play" : "pause"));
    pause();
  }

  function follow() {
    if (!element.open) return;
    if (main.isReady) {
      track.value = main.now();
      time.textContent = clock(main.now(), 1);
      if (beside?.isReady) keepInStep(beside, main);
    }
    requestAnimationFrame(follow);
  }

  show(first);
  follow();
}
