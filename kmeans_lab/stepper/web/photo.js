// Displays a photo in the palette of one step. Sending an image for each step would take megabytes.

import { loadImage } from "./dom.js";

/** @import { Photo } from "./types.js" */

const MAX_CACHED_IMAGES = 4;

/**
 * Return `source` with each pixel replaced by the colour of its nearest centroid.
 * @param {ImageData} source
 * @param {number[][]} centroids The centroids of the latest assignment.
 * @param {number[][]} palette The centroids' current colours.
 */
function quantizeImage({ data, width, height }, centroids, palette) {
  const result = new ImageData(width, height);
  const output = new Uint32Array(result.data.buffer);
  const colours = new Uint32Array(
    new Uint8ClampedArray(palette.flatMap((colour) => [...colour, 255])).buffer,
  );
  const levels = new Float64Array(centroids.flat());
  for (let pixel = 0; pixel < output.length; pixel++) {
    let nearest = 0;
    let smallest = Infinity;
    for (let k = 0; k < colours.length; k++) {
      const red = data[4 * pixel] - levels[3 * k];
      const green = data[4 * pixel + 1] - levels[3 * k + 1];
      const blue = data[4 * pixel + 2] - levels[3 * k + 2];
      const distance = red * red + green * green + blue * blue;
      if (distance < smallest) {
        nearest = k;
        smallest = distance;
      }
    }
    output[pixel] = colours[nearest];
  }
  return result;
}

export class PhotoView {
  #element;
  #canvas = document.createElement("canvas");
  #swatches = Object.assign(document.createElement("div"), { className: "kmeans-palette" });
  /** @type {{photo: Photo, original: ImageData} | null} */
  #loaded = null;
  /** @type {Map<string, ImageData>} Oldest first. */
  #cache = new Map();
  /** @type {ImageData | undefined} */
  #displayed;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
    element.hidden = true;
    Object.assign(this.#canvas, { role: "img", ariaLabel: "The photo in the current palette" });
  }

  /** @param {Photo | null} photo */
  async loadPhoto(photo) {
    if (photo === (this.#loaded?.photo ?? null)) return;
    this.#loaded = null;
    this.#cache.clear();
    this.#element.hidden = !photo;
    const context = photo && this.#canvas.getContext("2d", { willReadFrequently: true });
    if (!photo || !context) return;
    const image = await loadImage(photo.url);
    const { width, height } = image;
    Object.assign(this.#canvas, { width, height });
    context.drawImage(image, 0, 0);
    this.#loaded = { photo, original: context.getImageData(0, 0, width, height) };
    image.alt = "The original photo";
    this.#swatches.replaceChildren(...photo.palettes[0].map(() => document.createElement("span")));
    this.#element.style.setProperty("--kmeans-aspect", String(width / height));
    const labels = ["Original", "In the centroids' colours"].map((textContent) =>
      Object.assign(document.createElement("span"), { textContent }),
    );
    this.#element.replaceChildren(...labels, image, this.#canvas, this.#swatches);
  }

  /**
   * @param {number} step
   * @param {number} centroidCount The number of centroids that exist. With 0, the original shows.
   */
  showStep(step, centroidCount) {
    const image = this.#getImage(step, centroidCount);
    if (!image || image === this.#displayed) return;
    this.#displayed = image;
    this.#canvas.getContext("2d")?.putImageData(image, 0, 0);
    for (const [k, swatch] of this.#swatches.querySelectorAll("span").entries()) {
      swatch.style.background = k < centroidCount ? `var(--kmeans-colour-${k})` : "";
    }
  }

  /** @param {number} step */
  prerenderStep(step) {
    this.#getImage(step, this.#swatches.childElementCount);
  }

  /**
   * @param {number} step
   * @param {number} centroidCount
   */
  #getImage(step, centroidCount) {
    if (!this.#loaded || centroidCount === 0) return this.#loaded?.original;
    const { photo, original } = this.#loaded;
    const [centroids, palette] = [Math.max(step - 1, 0), step].map((index) =>
      photo.palettes[Math.floor(index / 2)].slice(0, centroidCount),
    );
    const key = `${step} ${centroidCount}`;
    const image = this.#cache.get(key) ?? quantizeImage(original, centroids, palette);
    this.#cache.delete(key);
    this.#cache.set(key, image);
    if (this.#cache.size > MAX_CACHED_IMAGES) this.#cache.delete([...this.#cache.keys()][0]);
    return image;
  }
}
