// The grid of hits. A card lasts as long as its moment is listed, and glides to its new place.

import { h, onKeys } from "../dom.js";
import { discard } from "../stills.js";
import { hitCard } from "./card.js";
import { play } from "./player.js";

const CALM = matchMedia("(prefers-reduced-motion: reduce)");

/** A new ranking may move a moment's best frame and its bounds. */
const isSame = (old, hit) =>
  old.people[0].track === hit.people[0].track && hit.start <= old.time && old.time <= hit.end;

export function hitGrid(onchoose) {
  const element = h(".grid");
  let [cards, query, topic] = [new Map(), null, null];
  const listed = () => [...cards.values()];
  const focused = () => listed().findIndex((card) => card.contains(document.activeElement));
  const columns = () => getComputedStyle(element).gridTemplateColumns.split(" ").length;
  const step = (count) => listed()[focused() + count]?.picture.focus();
  const open = (hit) =>
    play(
      listed().map((card) => card.hit),
      hit,
      query,
    );
  onKeys(element, {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => step(-columns()),
    ArrowDown: () => step(columns()),
  });

  function glide(before) {
    for (const [card, [left, top]] of before) {
      const [dx, dy] = [left - card.offsetLeft, top - card.offsetTop];
      if (card.isConnected && (dx || dy))
        card.animate({ translate: [`${dx}px ${dy}px`, "0 0"] }, { duration: 320, easing: "ease" });
    }
  }

  function show(hits, answer, isSettled) {
    const [old, row] = [cards, focused()];
    const active = listed()[row];
    const before =
      isSettled && !CALM.matches ? listed().map((card) => [card, [card.offsetLeft, card.offsetTop]]) : [];
    const kept = answer?.topic === topic ? ticked().map((card) => card.hit) : [];
    [query, topic] = [answer?.query, answer?.topic];
    cards = new Map(hits.map((hit) => [hit.again, old.get(hit.again) ?? hitCard(hit, open, onchoose)]));
    for (const [moment, card] of old) if (!cards.has(moment)) discard(card);
    for (const hit of hits) cards.get(hit.again).update(hit, answer.like);
    listed().forEach((card, place) => {
      card.box.checked = kept.some((hit) => isSame(hit, card.hit));
      if (element.children[place] !== card) element.insertBefore(card, element.children[place] ?? null);
    });
    if (active)
      (active.isConnected ? active : listed()[Math.min(row, cards.size - 1)])?.picture.focus({
        preventScroll: true,
      });
    glide(before);
    onchoose();
  }

  const ticked = () => listed().filter((card) => card.box.checked);
  return {
    element,
    show,
    chosenCount: () => ticked().length,
    /** The hits that are ticked, or with none ticked, all. */
    chosen: () => (ticked().length ? ticked() : listed()).map((card) => card.hit),
  };
}
