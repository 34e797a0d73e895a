// The animation of the centroids in an update step, and of the zoom in a quiz.

/** @import { Bounds } from "./types.js" */

const DURATION_MS = 400;
/** The progress in the first frame, which is above 0 so that a key press has a visible effect. */
export const INITIAL_PROGRESS = 0.08;

/** @param {number} step */
export function isAnimatedStep(step) {
  return step > 0 && step % 2 === 0 && isMotionAllowed();
}

function isMotionAllowed() {
  return !matchMedia("(prefers-reduced-motion)").matches;
}

export class ZoomTransition {
  /** @type {{run: object, start: Bounds, target: Bounds, time: number} | undefined} */
  #current;
  /** @type {Bounds} The result of the last call of `advanceTo`. */
  bounds = [0, 1, 0, 1];
  isMoving = false;

  /**
   * Return the bounds to display on the way to `target`. A new run is not animated.
   * @param {object} run
   * @param {Bounds} target
   */
  advanceTo(run, target) {
    const time = performance.now();
    if (this.#current?.run !== run || String(this.#current.target) !== String(target)) {
      const isAnimated = this.#current?.run === run && isMotionAllowed();
      this.#current = { run, start: this.bounds, target, time: isAnimated ? time : -Infinity };
    }
    const { start } = this.#current;
    const remaining = Math.max(0, 1 - (time - this.#current.time) / DURATION_MS) ** 2;
    this.isMoving = remaining > 0;
    this.bounds = /** @type {Bounds} */ (
      target.map((end, i) => end + (start[i] - end) * remaining)
    );
    return this.bounds;
  }
}

export class Transition {
  /** @type {{run: object, step: number, time: number, isAnimated: boolean} | undefined} */
  #current;

  /**
   * Return the progress towards `step`, from 0 to 1. Steps in quick succession are not animated.
   * @param {object} run
   * @param {number} step
   */
  advanceTo(run, step) {
    const time = performance.now();
    const previous = this.#current;
    if (previous?.run !== run || previous.step !== step) {
      const isNextStep = previous?.run === run && previous.step + 1 === step;
      const isAnimated = isNextStep && time - previous.time > DURATION_MS && isAnimatedStep(step);
      this.#current = { run, step, time, isAnimated };
      return isAnimated ? INITIAL_PROGRESS : 1;
    }
    if (!previous.isAnimated) return 1;
    const remaining = Math.max(0, 1 - (time - previous.time) / DURATION_MS);
    return 1 - (1 - INITIAL_PROGRESS) * remaining ** 2;
  }
}
