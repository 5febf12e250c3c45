// The Moments tab of the results: the grid of hits, which grows as it is scrolled.

import { searchFields } from "../address.js";
import { button, emptyState, loadingState } from "../controls.js";
import { fill, h, whenNear } from "../dom.js";
import { percent, plural } from "../format.js";
import { catchUp, isBehind } from "../status.js";
import { state, whenChanged } from "../store.js";
import { offerExports } from "./exports.js";
import { hitGrid } from "./grid.js";
import { listMore, setTicks, tickedHits } from "./results.js";

const ORDERS = { time: "in time order", nearest: "each nearest to the one before" };
const otherOrder = () => ORDERS[state.address.get("order")];

const allTicked = () => Object.values(tickedHits()).flat();

export function momentsTab() {
  const grid = hitGrid();
  const more = button("quiet.more", null, "Show more", listMore);
  const tickCount = h("span");
  const ticks = h(
    "p.hint.with-button.ticks",
    {},
    tickCount,
    button("chip", null, "Untick all", () => setTicks([])),
  );
  const [notice, searching] = [h("div"), loadingState("Searching…")];
  const element = h(".moments", {}, notice, grid.element, more, ticks);

  // More hits would land above the reader in any other order, so there they wait for the button.
  const checkEnd = whenNear(more, () => !state.isLive && scrollY > 0 && !otherOrder() && listMore());
  const checkEndOf = whenChanged(checkEnd);
  addEventListener("scroll", () => more.isConnected && checkEnd(), { passive: true });

  const drawNotice = whenChanged((isWaiting, isEmpty, isGrowing) => {
    const advice = isGrowing ? "Files are still being added." : "Try fewer conditions, or more films.";
    fill(notice, isWaiting && searching, isEmpty && emptyState("No moment matches", advice));
  });

  function drawTicks() {
    const { listed, unlisted } = tickedHits();
    const hidden = unlisted.length ? `, ${unlisted.length} of them not in this list` : "";
    fill(tickCount, `${listed.length + unlisted.length} ticked${hidden}`);
    ticks.hidden = !listed.length && !unlisted.length;
  }

  function draw(search) {
    if (search) grid.draw(search);
    else grid.suspend();
    const isEmpty = search?.hits.length === 0;
    if (isEmpty && isBehind()) catchUp();
    drawNotice(!search, isEmpty, state.status.is_locked);
    const { building } = state.status;
    fill(searching.lastChild, building ? `${building.text}: ${percent(building.share)}` : "Searching…");
    drawTicks();
    more.hidden = !search?.has_more;
    checkEndOf(search);
  }

  return {
    label: "Moments",
    element,
    draw,
    clear: () => grid.draw(null),
    remark(search) {
      if (!search?.hits.length) return "";
      const { hits, has_more } = search;
      const extent = has_more ? `The best ${hits.length} moments` : plural(hits.length, "moment");
      return `${extent}, ${otherOrder() ?? "closest first"}`;
    },
    exportLabel: () => (allTicked().length ? `Export ${allTicked().length} ticked` : "Export"),
    export(search) {
      const hits = allTicked().length ? allTicked() : search.hits;
      if (hits.length) offerExports(hits, searchFields());
    },
  };
}
