// Builds the tables and signals from which Vega renders one frame.

import { buildDragPreview } from "./drag_preview.js";
import { buildEdgeMarkers } from "./edge_markers.js";
import { placeRayLabels } from "./ray_labels.js";

/** @import { Layout } from "./layout.js" */
/** @import { Scene } from "./renderer.js" */
/** @import { Bounds, Centroid, Note, Row, Run } from "./types.js" */

/** In a plot narrower than this many pixels, the centroids shrink so that they hide few points. */
const FULL_SIZE_WIDTH = 440;

/**
 * @typedef {object} FrameState
 * @property {number} frame See `Player.frame`.
 * @property {number} progress The centroids' progress in an update, from 0 to 1.
 * @property {Note | null} note
 * @property {Bounds} bounds The displayed part of the plot.
 * @property {Centroid | null} dragged
 */

/**
 * @param {Run} run
 * @returns {Bounds}
 */
export function getBounds({ params }) {
  return [...params.xDomain, ...params.yDomain];
}

/**
 * @param {Run} run
 * @param {number} step
 * @returns {Centroid[]}
 */
export function getCentroids(run, step) {
  const index = Math.floor(step / 2);
  return run.tables.centroids.map(({ k, xs, ys }) => ({ k, x: xs[index], y: ys[index] }));
}

/**
 * Return each cluster's colour, which for a photo is its centroid.
 * @param {Run} run
 * @param {number} step
 */
export function getColours({ photo, params }, step) {
  return (
    photo?.palettes[Math.floor(step / 2)].map((levels) => `rgb(${levels.map(Math.round)})`) ??
    params.colours
  );
}

/**
 * @param {Run} run
 * @param {Row[]} image The basemap or point mask.
 * @param {Layout} layout
 * @param {FrameState} state
 * @returns {Scene}
 */
export function buildScene(run, image, layout, { frame, progress, note, bounds, dragged }) {
  const step = Math.max(frame, 0);
  const centroids = getCentroids(run, step);
  /** @type {Scene["tables"]} */
  const tables = { ...run.tables, image };
  if (note?.markers) tables.markers = [...run.tables.markers, ...note.markers];
  const preview = dragged && buildDragPreview(run, step, centroids, dragged, bounds);
  if (preview) tables.regions = preview.regions;
  const isZoomed = String(bounds) !== String(getBounds(run));
  const edgeMarkers = isZoomed ? buildEdgeMarkers(centroids, bounds) : [];
  if (isZoomed) tables.edgeMarkers = edgeMarkers;
  if (note?.rays && !dragged) {
    const labels = edgeMarkers.map(({ k, labelX, labelY }) => ({ k, x: labelX, y: labelY }));
    const obstacles = [...centroids, ...edgeMarkers, ...labels];
    tables.rays = placeRayLabels(note.rays, obstacles, bounds, layout);
  }
  const signals = {
    ...run.params,
    ...layout.plot,
    xDomain: bounds.slice(0, 2),
    yDomain: bounds.slice(2),
    colours: getColours(run, step),
    centroidSize: run.params.centroidSize * Math.min(layout.plot.width / FULL_SIZE_WIDTH, 1) ** 2,
    step,
    draw: frame < 0 ? run.draws.length + frame : -1,
    progress,
    hasRays: tables.rays.length > 0,
    zoom: layout.zoom,
    background: layout.isDark ? "#111111" : "#ffffff",
    draggedCentroid: dragged,
    dragLabels: preview?.labels ?? null,
  };
  return { tables, signals };
}

/**
 * @param {Scene} scene
 * @param {object} size A chart's width, height and padding.
 * @returns {Scene}
 */
export function resizeScene({ tables, signals }, size) {
  return { tables, signals: { ...signals, ...size } };
}
