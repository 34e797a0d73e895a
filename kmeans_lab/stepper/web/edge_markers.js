// The arrows at the edge of a zoomed plot, which point at the centroids outside it.

/** @import { Bounds, Centroid } from "./types.js" */

// The distances from the plot's edge, as fractions of its width.
const ARROW_INSET = 0.04;
const LABEL_INSET = 0.095;

/**
 * Return an arrow for each of `centroids` that is outside `bounds`.
 * @param {Centroid[]} centroids
 * @param {Bounds} bounds
 */
export function buildEdgeMarkers(centroids, [xMin, xMax, yMin, yMax]) {
  const [xMiddle, yMiddle, width] = [(xMin + xMax) / 2, (yMin + yMax) / 2, xMax - xMin];
  return centroids.flatMap(({ k, x, y }) => {
    const [dx, dy] = [x - xMiddle, y - yMiddle];
    const distance = Math.max(Math.abs(dx), Math.abs(dy)) / width;
    if (distance <= 0.5) return [];
    const [arrow, label] = [ARROW_INSET, LABEL_INSET].map((inset) => (0.5 - inset) / distance);
    return {
      k,
      x: xMiddle + arrow * dx,
      y: yMiddle + arrow * dy,
      labelX: xMiddle + label * dx,
      labelY: yMiddle + label * dy,
      angle: (180 / Math.PI) * Math.atan2(dx, dy), // Clockwise from up, as in Vega.
    };
  });
}
