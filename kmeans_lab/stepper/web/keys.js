// @ts-nocheck
// The keyboard, and clickers, which send PageDown and PageUp.

import { isPresented } from "./layout.js";

const DIRECTIONS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };

export function bindKeys(stepper) {
  const { root } = stepper;
  root.addEventListener("keydown", (event) => {
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    // The notebook takes plain letters as commands that edit cells. It may still be saved.
    if (!isPresented(root) && !(modified && event.key === "s")) event.stopPropagation();
    // The browser's own undo would jump into the cell that was last typed in.
    if (modified && /^[zy]$/i.test(event.key)) event.preventDefault();
    const inSettings = event.target.closest(".kmeans-settings") && !event.key.startsWith("Page");
    if (modified || inSettings) return;
    // A key that is not used here scrolls the page or, in a slideshow, turns the slide.
    const used = isInSight(root) && useKey(stepper, event);
    if (used || handOver(root, DIRECTIONS[event.key])) event.preventDefault();
  });
}

/** Do what a key asks, and tell whether it did anything. */
function useKey(stepper, { key, target }) {
  const { player, root } = stepper;
  if (key === " ") {
    if (target.closest("button:not(.kmeans-back, .kmeans-next)")) return false;
    player.togglePlay();
    return true;
  }
  if (key in DIRECTIONS) {
    const skipping = key.startsWith("Page") && isPresented(root);
    player.pause();
    return DIRECTIONS[key] > 0 ? player.stepForward(skipping) : player.stepBack(skipping);
  }
  if (key === "Home" || key === "End") {
    player.pause();
    player.goToStep(key === "Home" ? player.firstFrame : player.lastStep);
    return true;
  }
  if (key === "Escape" && player.hasSelection) {
    stepper.clearSelection();
    return true;
  }
  const choices = [...root.querySelectorAll(".kmeans-choices button")];
  const chosen = choices.find((button) => button.textContent === key.toUpperCase());
  chosen?.click();
  return chosen !== undefined;
}

function isInSight(element) {
  const { top, bottom, height } = element.getBoundingClientRect();
  const seen = Math.min(bottom, innerHeight) - Math.max(top, 0);
  return seen > Math.min(height, innerHeight) / 3;
}

/** Give the keys to another stepper that has been scrolled into sight, if there is one. */
function handOver(root, direction) {
  if (!direction || isPresented(root)) return false;
  const all = [...document.querySelectorAll(".kmeans-stepper")];
  if (direction < 0) all.reverse();
  const candidates = isInSight(root) ? all.slice(all.indexOf(root) + 1) : all;
  const other = candidates.find(isInSight);
  other?.focus({ preventScroll: true });
  other?.scrollIntoView({ block: "nearest" });
  return other !== undefined;
}
