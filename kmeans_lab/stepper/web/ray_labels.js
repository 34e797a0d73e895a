// Positions the squared lengths beside the lines from the selected point to the centroids.

/** @import { Layout } from "./layout.js" */
/** @import { Bounds, Centroid, Ray } from "./types.js" */
/** @typedef {{x: number, y: number, width: number, height: number}} Box Centred on (x, y). */

// In pixels at zoom 1.
const CHARACTER_WIDTH = 9.5;
const LINE_HEIGHT = 18;
const MARK_SIZE = 26;
/** Candidate positions along a ray, from the point (0) to the centroid (1), best first. */
const FRACTIONS = [0.55, 0.7, 0.4, 0.85, 0.25, 1];
/** Candidate distances from a ray in label sizes, best first. */
const OFFSETS = [0, 0.7, -0.7, 1.5, -1.5];

/**
 * @param {Box} first
 * @param {Box} second
 */
function computeOverlap(first, second) {
  const width = (first.width + second.width) / 2 - Math.abs(first.x - second.x);
  const height = (first.height + second.height) / 2 - Math.abs(first.y - second.y);
  return Math.max(width, 0) * Math.max(height, 0);
}

/**
 * Return `rays`, each with the label position that overlaps the marks and other labels least.
 * @param {Ray[]} rays
 * @param {Centroid[]} centroids
 * @param {Bounds} bounds
 * @param {Layout} layout
 */
export function placeRayLabels(rays, centroids, [xMin, xMax, yMin, yMax], { plot, zoom }) {
  const unit = ((xMax - xMin) / plot.width) * zoom;
  const size = { width: MARK_SIZE * unit, height: MARK_SIZE * unit };
  const obstacles = [
    { x: rays[0].x, y: rays[0].y, width: size.width / 2, height: size.height / 2 },
    ...centroids.flatMap(({ x, y }) => [
      { x, y, ...size },
      { x: x + size.width / 2, y: y - size.height / 2, ...size }, // Its index.
    ]),
  ];
  return rays.map((ray, index) => {
    const [width, height] = [ray.label.length * CHARACTER_WIDTH * unit, LINE_HEIGHT * unit];
    const angle = Math.atan2(ray.y2 - ray.y, ray.x2 - ray.x);
    const candidates = OFFSETS.flatMap((offset) =>
      FRACTIONS.map((t) => {
        const x = ray.x + t * (ray.x2 - ray.x) - offset * width * Math.sin(angle);
        const y = ray.y + t * (ray.y2 - ray.y) + offset * height * Math.cos(angle);
        return {
          x: Math.min(Math.max(x, xMin + width / 2), xMax - width / 2),
          y: Math.min(Math.max(y, yMin + height / 2), yMax - height / 2),
          width,
          height,
        };
      }),
    );
    const costs = candidates.map((box) =>
      obstacles.reduce((sum, other) => sum + computeOverlap(box, other), 0),
    );
    const best = candidates[costs.indexOf(Math.min(...costs))];
    obstacles.push(best);
    return { ...ray, labelX: best.x, labelY: best.y, isNearest: index === 0 };
  });
}
