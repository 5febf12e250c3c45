// A stretch of a film that plays with its people's skeletons over it.

import { call } from "../api.js";
import { fill, h, styled, svg } from "../dom.js";
import { unreachableNotice } from "../library/films.js";
import { stickman } from "../stickman.js";
import { frameUrl, retryUrl } from "../thumbnails.js";

const FRAME_SLACK = 0.004; // seconds by which a browser's clock may fall short of a frame's time
const MAX_GAP = 3; // frames without a pose, after which a stickman is hidden

let queue = Promise.resolve();

/** Clips are made one at a time, so that those which were skipped past need never be. */
const inTurn = (task) => (queue = queue.then(task, task));

/**
 * Make a view of a hit from `start` to `end`. Its frame and stickmen show at once. `ready` resolves to whether the
 * clip can be played; if not, `hasFailed` tells whether that is for another reason than being a picture.
 * All times are those of the film.
 */
export function clipView({ film, time, people, moment }, start, end) {
  const video = h("video", { playsinline: true, preload: "auto", poster: frameUrl(film.key, time) });
  const figures = people.map(({ points }) => stickman(points));
  const notice = h(".clip-notice", { role: "status" }, film.rate > 0 && h(".spinner"));
  const overlay = svg("svg", { viewBox: `0 0 ${film.width} ${film.height}` }, figures);
  const aspect = film.width / film.height;
  const element = styled(h(".screen", {}, video, overlay, notice), { "--shape": aspect });
  let clip = null;

  async function load() {
    // The hit may be older than the last time that its drive was plugged in or out.
    const problem = unreachableNotice(await call("film", { film: film.key }));
    if (problem) return fail(problem);
    if (unreachableNotice(film)) video.poster = retryUrl(film.key, time);
    clip = film.rate && (await inTurn(() => element.isConnected && call("playback", { moment, start, end })));
    if (!clip) return false;
    await new Promise((resolve, reject) => {
      video.onloadedmetadata = resolve; // Safari loads no more than this, and sends no `canplay`, until `play()`
      video.onerror = () => reject(new Error("This browser cannot play H.264 video. Try another browser."));
      video.src = clip.url;
    });
    fill(notice);
    video.requestVideoFrameCallback(drawSkeletons);
    return true;
  }

  function fail(content) {
    fill(notice, h("p.with-button", {}, content));
    view.hasFailed = true;
    return false;
  }

  /** By the frame that is on the screen, which lags behind the video's clock on a busy machine. */
  function drawSkeletons(_, { mediaTime }) {
    video.requestVideoFrameCallback(drawSkeletons);
    const shown = clip.start + mediaTime + FRAME_SLACK;
    clip.tracks.forEach(({ times, points }, person) => {
      const frame = times.findLastIndex((each) => each <= shown);
      const isThere = frame >= 0 && shown - times[frame] < MAX_GAP / film.rate;
      figures[person].classList.toggle("gone", !isThere);
      if (isThere) figures[person].pose(points[frame]);
    });
  }

  const view = {
    element,
    video,
    aspect,
    isReady: false,
    hasFailed: false,
    now: () => clip.start + video.currentTime,
    bounds: () => [clip.start, clip.start + video.duration],
    seek: (seconds) => (video.currentTime = seconds - clip.start),
  };
  view.ready = load()
    .catch((error) => fail(error.message))
    .then((isReady) => (view.isReady = isReady));
  return view;
}
