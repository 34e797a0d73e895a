// Clicks and drags on the plot.

import { buildEdgeMarkers } from "./edge_markers.js";
import { getBounds, getCentroids } from "./scene.js";

/** @import { Position, Run } from "./types.js" */
/** @import { StepperView } from "./view.js" */

// In pixels. The radii are multiplied by the zoom.
const CENTROID_HIT_RADIUS = 13;
const MARKER_HIT_RADIUS = 12;
const DRAG_THRESHOLD = 10;

/** A pointer location in plot pixels, which can be evaluated against any run. */
class PlotLocation {
  /**
   * @param {PointerEvent} event
   * @param {StepperView} view
   */
  constructor(event, { layout: { plot, zoom }, focus }) {
    const [x, y] = [event.offsetX - plot.padding.left, event.offsetY - plot.padding.top];
    this.size = plot.width;
    this.zoom = zoom;
    this.focus = focus;
    this.x = Math.max(0, Math.min(this.size, x));
    this.y = Math.max(0, Math.min(this.size, y));
    this.isInside = this.x === x && this.y === y;
  }

  /**
   * @param {Run} run
   * @returns {Position} In data units.
   */
  getPosition(run) {
    const unit = this.#getPixelSize(run);
    const [xMin, , , yMax] = this.focus ?? getBounds(run);
    return [xMin + this.x * unit, yMax - this.y * unit];
  }

  /**
   * Return the nearest of `items` within `radius` pixels.
   * @template {{x: number, y: number}} Item
   * @param {Run} run
   * @param {Item[]} items
   * @param {number} radius
   * @returns {Item | undefined}
   */
  findNearest(run, items, radius) {
    const [x, y] = this.getPosition(run);
    /** @param {Item} item */
    const getDistance = (item) => Math.hypot(item.x - x, item.y - y) / this.#getPixelSize(run);
    return items
      .filter((item) => getDistance(item) < radius * this.zoom)
      .sort((first, second) => getDistance(first) - getDistance(second))[0];
  }

  /**
   * @param {Run} run
   * @param {number} step
   */
  findCentroidIndex(run, step) {
    const centroids = getCentroids(run, step);
    const arrows = this.focus ? buildEdgeMarkers(centroids, this.focus) : [];
    return this.findNearest(run, [...centroids, ...arrows], CENTROID_HIT_RADIUS)?.k ?? null;
  }

  /** @param {Run} run */
  #getPixelSize(run) {
    const [xMin, xMax] = this.focus ?? getBounds(run);
    return (xMax - xMin) / this.size;
  }
}

/**
 * @param {StepperView} view
 * @param {PlotLocation} location
 */
function handleQuizClick(view, location) {
  const { player } = view;
  const { run, step, question } = player;
  player.pause();
  if (player.hasAnswer) {
    player.stepForward();
  } else if (question?.phase === "update") {
    const marker = location.findNearest(run, question.prompt.markers ?? [], MARKER_HIT_RADIUS);
    player.submitGuess(marker ? { choice: marker.label } : { position: location.getPosition(run) });
  } else if (question) {
    const k = location.findCentroidIndex(run, step);
    if (k === null) view.showNotice("To answer, click one of the centroids: the numbered crosses.");
    else player.submitGuess({ choice: String(k) });
  }
}

/**
 * @param {StepperView} view
 * @param {HTMLCanvasElement} canvas The plot.
 */
export function bindPointer(view, canvas) {
  const { player } = view;
  /** @type {{start: PlotLocation, k: number | null, isDrag: boolean} | null} */
  let gesture = null;

  /** @param {PlotLocation} location */
  const findDraggableCentroid = (location) =>
    view.hasKernel && !player.isQuiz && !player.isSeeding
      ? location.findCentroidIndex(player.run, player.step)
      : null;

  canvas.onpointerdown = (event) => {
    if (event.button !== 0) return;
    const start = new PlotLocation(event, view);
    gesture = { start, k: findDraggableCentroid(start), isDrag: false };
    canvas.setPointerCapture(event.pointerId);
  };

  canvas.onpointermove = (event) => {
    const location = new PlotLocation(event, view);
    canvas.style.cursor = findDraggableCentroid(location) === null ? "" : "grab";
    if (!gesture || gesture.k === null) return;
    const { start, k } = gesture;
    gesture.isDrag ||= Math.hypot(location.x - start.x, location.y - start.y) > DRAG_THRESHOLD;
    if (!gesture.isDrag) return;
    player.pause();
    const [x, y] = location.getPosition(player.run);
    view.setDraggedCentroid({ k, x, y });
  };

  canvas.onpointerup = (event) => {
    if (!gesture) return;
    const { start, k, isDrag } = gesture;
    const end = new PlotLocation(event, view);
    gesture = null;
    if (isDrag) {
      view.sendRequest((run) => ({ action: "move", k, position: end.getPosition(run) }));
    } else if (start.isInside && player.isQuiz) {
      handleQuizClick(view, start);
    } else if (start.isInside) {
      if (player.isSeeding && view.hasKernel) player.goToStep(0); // A click applies to all centroids.
      view.sendRequest((run, step) => ({
        action: "click",
        k: start.findCentroidIndex(run, step),
        position: start.getPosition(run),
      }));
    }
  };

  canvas.onpointercancel = () => {
    gesture = null;
    view.setDraggedCentroid(null);
  };
}
