// The grid of hits. A card lasts as long as its moment is listed, and glides to its new place.

import { fill, h, onKeys } from "../dom.js";
import { state, whenChanged } from "../store.js";
import { discard } from "../thumbnails.js";
import { hitCard } from "./card.js";
import { openPlayer } from "./player.js";
import { storedVerdicts } from "./verdicts.js";

const REDUCED_MOTION = matchMedia("(prefers-reduced-motion: reduce)");

function glide(oldPlaces) {
  for (const [card, left, top] of oldPlaces) {
    const [dx, dy] = [left - card.offsetLeft, top - card.offsetTop];
    if (card.isConnected && (dx || dy))
      card.animate({ translate: [`${dx}px ${dy}px`, "0 0"] }, { duration: 320, easing: "ease" });
  }
}

/** Make the grid. Its `draw(search)` takes the server's reply to a search, or null. */
export function hitGrid() {
  const element = h(".grid");
  let [cards, shown, hadFocus] = [new Map(), null, false];
  const cardList = () => [...cards.values()];
  const focusedIndex = () => cardList().findIndex((card) => card.contains(document.activeElement));
  const columns = () => getComputedStyle(element).gridTemplateColumns.split(" ").length;
  const moveFocus = (count) => cardList()[focusedIndex() + count]?.playButton.focus();
  const play = (hit) => openPlayer(shown.hits, shown.hits.indexOf(hit), shown.query);
  onKeys(element, {
    ArrowLeft: () => moveFocus(-1),
    ArrowRight: () => moveFocus(1),
    ArrowUp: () => moveFocus(-columns()),
    ArrowDown: () => moveFocus(columns()),
  });

  const arrange = whenChanged((hits = []) => {
    const [old, index] = [cards, focusedIndex()];
    const focused = cardList()[index];
    const isAnimated = !state.isLive && !REDUCED_MOTION.matches;
    const oldPlaces = isAnimated ? cardList().map((card) => [card, card.offsetLeft, card.offsetTop]) : [];
    cards = new Map(hits.map((hit) => [hit.as_query, old.get(hit.as_query) ?? hitCard(hit, play)]));
    for (const [moment, card] of old) if (!cards.has(moment)) discard(card);
    fill(element, cardList());
    const successor = focused?.isConnected ? focused : cardList()[Math.min(index, cards.size - 1)];
    successor?.playButton.focus({ preventScroll: true });
    glide(oldPlaces);
  });

  const drawCards = whenChanged((search) => {
    for (const hit of search?.hits ?? []) cards.get(hit.as_query).draw(hit, search.threshold);
  });

  return {
    element,

    /** While another query is searched for, the cards fade out instead of flashing away, and cannot be used. */
    suspend() {
      hadFocus ||= focusedIndex() >= 0;
      element.inert = true;
    },

    draw(search) {
      shown = search;
      element.inert = false;
      arrange(search?.hits);
      const isFocusFree = document.activeElement === document.body || focusedIndex() >= 0;
      if (hadFocus && isFocusFree) cardList()[0]?.playButton.focus({ preventScroll: true });
      hadFocus = false;
      drawCards(search, state.ticked, state.address, storedVerdicts());
    },
  };
}
