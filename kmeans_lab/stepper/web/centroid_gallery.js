// Displays each centroid as an image, for data such as handwritten digits.

import { applyClusterColour } from "./cluster_names.js";
import { loadImage } from "./dom.js";

/** @import { CentroidImages } from "./types.js" */

export class CentroidGallery {
  #element;
  /** @type {{images: CentroidImages, grid: HTMLImageElement} | null} */
  #loaded = null;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
  }

  /** @param {CentroidImages | null} images */
  async loadImages(images) {
    if (images === (this.#loaded?.images ?? null)) return;
    this.#loaded = images && { images, grid: await loadImage(images.url) };
    this.#element.replaceChildren();
    if (!this.#loaded) return;
    const { width, height } = this.#loaded.images;
    for (let k = 0; k < this.#loaded.grid.width / width; k++) {
      const item = applyClusterColour(document.createElement("div"), k);
      item.append(Object.assign(document.createElement("canvas"), { width, height }), String(k));
      this.#element.append(item);
    }
  }

  /**
   * @param {number} step
   * @param {number} centroidCount The number of centroids that exist. The others are blank.
   */
  showStep(step, centroidCount) {
    if (!this.#loaded) return;
    const { grid, images } = this.#loaded;
    for (const [k, canvas] of this.#element.querySelectorAll("canvas").entries()) {
      const context = canvas.getContext("2d");
      context?.reset();
      if (k >= centroidCount) continue;
      context?.drawImage(grid, -k * images.width, -Math.floor(step / 2) * images.height);
    }
  }
}
