// Shares with their 95% intervals, as text and as a dot on a line.

import { h, styled } from "../dom.js";

/** A share with as many decimals as the command line gives it. */
export const exactPercent = (share) =>
  `${(100 * share).toFixed(share === 0 || share >= 0.01 ? 1 : share >= 0.001 ? 2 : 3)}%`;

export const intervalText = ({ low, high }) => `${exactPercent(low)} to ${exactPercent(high)}`;

/** Draw a value, and its interval if it has one, on a line from 0 to `end`. */
export function intervalBar(value, interval, end) {
  const place = (share) => `${(100 * share) / end}%`;
  const range =
    interval &&
    styled(h(".whisker"), { left: place(interval.low), width: place(interval.high - interval.low) });
  return h(".interval", {}, range, styled(h(interval ? ".dot" : ".dot.open"), { left: place(value) }));
}
