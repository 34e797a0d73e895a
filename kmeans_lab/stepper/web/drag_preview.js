// The regions and labels that follow a dragged centroid, without a round trip to Python.

/** @import { Bounds, Centroid, Position, Run } from "./types.js" */

/** The cost of the regions is quadratic in K. */
const MAX_PREVIEWED_CENTROIDS = 200;

/**
 * Return the region rows and each point's label, or null for a projection, which hides dimensions.
 * @param {Run} run
 * @param {number} step
 * @param {Centroid[]} centroids The centroids at `step`.
 * @param {Centroid} dragged
 * @param {Bounds} bounds
 */
export function buildDragPreview(run, step, centroids, dragged, bounds) {
  if (run.dimensionCount > 2 || centroids.length > MAX_PREVIEWED_CENTROIDS) return null;
  const moved = run.dimensionCount === 1 ? { ...dragged, y: 0 } : dragged;
  const sites = centroids.map((centroid) => (centroid.k === moved.k ? moved : centroid));
  const regions = sites.map((site) => {
    const vertices = computeRegion(site, sites, bounds);
    const [xs, ys] = [0, 1].map((axis) => vertices.map((vertex) => vertex[axis]));
    const colour = run.params.colours[site.k];
    return { k: site.k, xs, ys, colour, iteration: Math.ceil(step / 2) };
  });
  return { regions, labels: run.tables.points.map(({ x, y }) => findNearestIndex(sites, x, y)) };
}

/**
 * @param {Centroid[]} sites
 * @param {number} x
 * @param {number} y
 */
function findNearestIndex(sites, x, y) {
  const distances = sites.map((site) => (site.x - x) ** 2 + (site.y - y) ** 2);
  return distances.indexOf(Math.min(...distances));
}

/**
 * Return the vertices of the Voronoi region of `site`, by clipping `bounds` at each bisector.
 * @param {Centroid} site
 * @param {Centroid[]} sites
 * @param {Bounds} bounds
 */
function computeRegion(site, sites, [xMin, xMax, yMin, yMax]) {
  /** @type {Position[]} */
  let vertices = [
    [xMin, yMin],
    [xMax, yMin],
    [xMax, yMax],
    [xMin, yMax],
  ];
  for (const other of sites) {
    const [dx, dy] = [other.x - site.x, other.y - site.y];
    if (dx === 0 && dy === 0 && other.k < site.k) return []; // Of duplicates, the lowest index wins.
    const offsets = vertices.map(
      ([x, y]) => (x - site.x - dx / 2) * dx + (y - site.y - dy / 2) * dy,
    );
    vertices = vertices.flatMap(([x, y], index, polygon) => {
      const next = (index + 1) % polygon.length;
      /** @type {Position[]} */
      const kept = offsets[index] <= 0 ? [[x, y]] : [];
      if (offsets[index] <= 0 !== offsets[next] <= 0) {
        const t = offsets[index] / (offsets[index] - offsets[next]);
        kept.push([x + t * (polygon[next][0] - x), y + t * (polygon[next][1] - y)]);
      }
      return kept;
    });
  }
  return vertices;
}
