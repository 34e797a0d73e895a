// The side panel's text: the caption, the metric values, and the question or distance table.

import { CentroidGallery } from "./centroid_gallery.js";
import { applyClusterColour, colourClusterNames } from "./cluster_names.js";
import { getElement, setText } from "./dom.js";
import { PhotoView } from "./photo.js";
import { getColours } from "./scene.js";

/** @import { Note, Run } from "./types.js" */

const MIN_PHOTO_WIDTH = 280;
const MARKUP = `
  <div class="kmeans-content">
    <p class="kmeans-caption" aria-live="polite"></p>
    <p class="kmeans-hint" aria-live="polite"></p>
    <p class="kmeans-offer"><span class="kmeans-dominant"></span> <button>Standardise</button></p>
    <div class="kmeans-output"><p>Your code printed:</p><pre></pre></div>
    <figure class="kmeans-photo"></figure>
    <div class="kmeans-note" aria-live="polite"></div>
    <div class="kmeans-choices"></div>
    <div class="kmeans-gallery"></div>
    <div class="kmeans-metrics">
      <p class="kmeans-inertia"></p><p class="kmeans-best"></p><p class="kmeans-distance"></p>
    </div>
    <p class="kmeans-key">
      <span data-mark="centroid">centroid</span>
      <span data-mark="trail">its path</span>
      <span data-mark="changed">changed cluster</span>
      <span data-mark="ray">squared distance</span>
    </p>
    <p class="kmeans-remarks"></p>
  </div>`;

export class Panel {
  /** @type {Note | null} */
  #note = null;
  #layoutKey = "";
  #gallery;
  #photoFitKey = "";

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    element.innerHTML = MARKUP;
    this.photo = new PhotoView(this.getPart("photo"));
    this.#gallery = new CentroidGallery(this.getPart("gallery"));
  }

  /** The height of the content, without the metric charts. */
  get textHeight() {
    const charts = [...this.getPart("metrics").querySelectorAll("canvas")];
    const chartHeight = charts.reduce((sum, canvas) => sum + canvas.offsetHeight, 0);
    return this.getPart("content").offsetHeight - chartHeight;
  }

  /** @param {Run} run Its images must be decoded before `showFrame` can display them. */
  loadImages(run) {
    return Promise.all([
      this.photo.loadPhoto(run.photo),
      this.#gallery.loadImages(run.centroidImages),
    ]);
  }

  /** @param {string} name */
  getPart(name) {
    return getElement(this.element, `.kmeans-${name}`);
  }

  /**
   * @param {Run} run
   * @param {number} frame
   * @param {string} caption
   * @param {string} hint
   */
  showFrame(run, frame, caption, hint) {
    const step = Math.max(frame, 0);
    const centroidCount = frame < 0 ? run.draws.length + frame : run.tables.centroids.length;
    for (const [k, colour] of getColours(run, step).entries()) {
      this.element.style.setProperty(`--kmeans-colour-${k}`, colour);
    }
    this.#showCaption(caption);
    this.photo.showStep(step, centroidCount);
    this.#gallery.showStep(step, centroidCount);
    const texts = {
      hint,
      dominant: run.dominantFeatures,
      "output pre": run.studentOutput[step] ?? "",
      inertia: run.metricLabels.inertia?.[step] ?? "",
      best: run.bestScores[step],
      distance: run.metricLabels.distance?.[step] ?? "",
      remarks: run.remarks,
    };
    for (const [name, text] of Object.entries(texts)) setText(this.getPart(name), text);
    this.getPart("offer").hidden = !run.dominantFeatures;
    this.getPart("output").hidden = !run.studentOutput[step];
  }

  /** @param {string[]} marks The legend's entries, besides the centroid. */
  showLegend(marks) {
    for (const entry of this.getPart("key").querySelectorAll("span")) {
      const isHidden = !["centroid", ...marks].includes(`${entry.dataset.mark}`);
      if (entry.hidden !== isHidden) entry.hidden = isHidden;
    }
  }

  /** Shrink the photo until the text fits. It keeps that size until the panel is resized. */
  fitPhoto() {
    const photo = this.getPart("photo");
    if (photo.hidden) return;
    const { offsetWidth, clientHeight } = this.element;
    const key = `${offsetWidth} ${innerHeight} ${this.#layoutKey}`;
    if (key !== this.#photoFitKey) photo.style.maxWidth = "";
    this.#photoFitKey = key;
    const excess = this.textHeight - clientHeight;
    if (excess <= 0) return;
    const aspect = 2 * Number(photo.style.getPropertyValue("--kmeans-aspect")); // Side by side.
    const width = photo.offsetWidth - (excess + 2) * aspect;
    photo.style.maxWidth = `${Math.max(width, MIN_PHOTO_WIDTH)}px`;
  }

  /** @param {string} caption The text up to its first colon is a heading. */
  #showCaption(caption) {
    const element = this.getPart("caption");
    if (element.textContent === caption) return;
    const [heading, ...rest] = caption.split(": ");
    element.replaceChildren(
      Object.assign(document.createElement("b"), { textContent: heading }),
      Object.assign(document.createElement("span"), { textContent: ": ", hidden: true }),
      Object.assign(document.createElement("span"), { textContent: rest.join(": ") }),
    );
    colourClusterNames(element);
  }

  /**
   * Display `note` with the most detailed of its tables that fits at the current font size.
   * @param {Note | null} note
   * @param {string} layoutKey Changes when the panel's width or font size does.
   */
  showNote(note, layoutKey) {
    if (note === this.#note && layoutKey === this.#layoutKey) return;
    [this.#note, this.#layoutKey] = [note, layoutKey];
    const container = this.getPart("note");
    const verdict = note?.verdict ? `<p class="kmeans-verdict">${note.verdict}</p>` : "";
    for (const table of note?.tables ?? [""]) {
      container.innerHTML = verdict + (note?.html ?? "") + table;
      colourClusterNames(container);
      if (container.scrollWidth <= container.clientWidth) break;
    }
    const buttons = (note?.choices ?? []).map((textContent) => {
      const button = Object.assign(document.createElement("button"), { textContent });
      return /^\d+$/.test(textContent) ? applyClusterColour(button, textContent) : button;
    });
    this.getPart("choices").replaceChildren(...buttons);
  }
}
