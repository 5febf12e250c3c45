// One stretch of a film, playing with its people's skeletons over it.

import { call } from "../api.js";
import { fill, h, styled, svg } from "../dom.js";
import { stickman } from "../stickman.js";
import { stillAddress } from "../stills.js";

const FRAME_SLACK = 0.004; // seconds by which a browser's clock may fall short of a frame's time

let queue = Promise.resolve();

/** Clips are made one at a time, so that those which were skipped past need never be. */
const inTurn = (task) => (queue = queue.then(task, task));

/** The frame and its stickmen show at once. `ready` says whether the clip, from `start` to `end`, plays. */
export function screen({ film, time, people, moment }, start, end) {
  const video = h("video", { playsinline: true, poster: stillAddress(film, time) });
  const figures = people.map(({ points }) => stickman(points));
  const notice = h(".veil", { role: "status" }, film.rate > 0 && h(".spinner"));
  const overlay = svg("svg", { viewBox: `0 0 ${film.width} ${film.height}` }, figures);
  const element = styled(h(".screen", {}, video, overlay, notice), { "--shape": film.width / film.height });
  let clip = null;

  async function load() {
    if (film.state === "offline")
      throw new Error("This file cannot be reached. Plug its drive in to see it.");
    if (!film.rate) return false;
    clip = await inTurn(() => element.isConnected && call("playback", { moment, start, end }));
    if (!clip) return false;
    await new Promise((resolve, reject) => {
      video.oncanplay = resolve;
      video.onerror = () => reject(new Error("This browser cannot play H.264 video. Try another browser."));
      video.src = clip.clip;
    });
    fill(notice);
    video.requestVideoFrameCallback(draw);
    return true;
  }

  /** By the frame that is on the screen, which lags behind the video's clock on a busy machine. */
  function draw(_, { mediaTime }) {
    video.requestVideoFrameCallback(draw);
    const shown = clip.start + mediaTime + FRAME_SLACK;
    clip.tracks.forEach(({ times, points }, row) => {
      const frame = times.findLastIndex((each) => each <= shown);
      const isThere = frame >= 0 && shown - times[frame] < 3 / film.rate;
      figures[row].classList.toggle("gone", !isThere);
      if (isThere) figures[row].pose(points[frame]);
    });
  }

  return {
    element,
    video,
    shape: film.width / film.height,
    now: () => clip.start + video.currentTime, // times are those of the film
    bounds: () => [clip.start, clip.start + video.duration],
    seek: (seconds) => (video.currentTime = seconds - clip.start),
    ready: load().catch((error) => (fill(notice, h("p", {}, error.message)), false)),
  };
}
