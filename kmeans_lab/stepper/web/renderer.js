// Renders one of the Vega charts that Python builds.

import { embed } from "./generated.js";

/** @import { VegaSpec, VegaView } from "./generated.js" */
/** @import { Row } from "./types.js" */
/** @typedef {{tables: Record<string, Row[]>, signals: Row}} Scene Tables compare by identity. */
/** @typedef {{pixels: ImageBitmap | HTMLCanvasElement, width: string, height: string}} Frame */

const BUILT_IN_SIGNALS = ["width", "height", "padding", "background"];
const EMBED_OPTIONS = {
  mode: "vega",
  renderer: "canvas",
  actions: false,
  tooltip: false,
  hover: false,
  defaultStyle: false,
};
const MAX_CACHED_FRAMES = 4;

/**
 * Vega renders off screen, and `showScene` copies the result to `canvas`. An incomplete frame is
 * therefore never visible, and adjacent steps can be rendered in advance.
 */
export class ChartRenderer {
  canvas = document.createElement("canvas");
  #spec;
  #signalNames;
  /** @type {VegaView | undefined} */
  #view;
  /** @type {Scene} The scene that Vega has. */
  #scene = { tables: {}, signals: {} };
  /** @type {(Frame & {scene: Scene, pixels: ImageBitmap})[]} Least recently used first. */
  #cache = [];

  /** @param {VegaSpec} spec */
  constructor(spec) {
    this.#spec = spec;
    this.#signalNames = [...BUILT_IN_SIGNALS, ...spec.signals.map(({ name }) => name)];
  }

  /** @param {Scene} scene */
  async showScene(scene) {
    const { pixels, width, height } = this.#getCachedFrame(scene) ?? (await this.#render(scene));
    const { canvas } = this;
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) {
      Object.assign(canvas, { width: pixels.width, height: pixels.height });
      Object.assign(canvas.style, { width, height });
    }
    canvas.getContext("2d", { alpha: false })?.drawImage(pixels, 0, 0);
  }

  /** @param {Scene} scene */
  async prerenderScene(scene) {
    if (this.#getCachedFrame(scene)) return;
    const frame = await this.#render(scene);
    // A canvas defers rasterization until its pixels are read.
    this.#cache.push({ ...frame, scene, pixels: await createImageBitmap(frame.pixels) });
    if (this.#cache.length > MAX_CACHED_FRAMES) this.#cache.shift()?.pixels.close();
  }

  close() {
    this.#view?.finalize();
    for (const { pixels } of this.#cache.splice(0)) pixels.close();
  }

  /** @param {Scene} scene */
  #getCachedFrame(scene) {
    const index = this.#cache.findIndex((frame) => {
      const { tables, signals } = this.#findChanges(frame.scene, scene);
      return tables.length + signals.length === 0;
    });
    if (index < 0) return undefined;
    this.#cache.push(...this.#cache.splice(index, 1));
    return this.#cache.at(-1);
  }

  /**
   * Return the names of the tables and signals that this chart uses and that differ.
   * @param {Scene} first
   * @param {Scene} second
   */
  #findChanges(first, second) {
    return {
      tables: this.#spec.data
        .map(({ name }) => name)
        .filter((name) => first.tables[name] !== second.tables[name]),
      signals: this.#signalNames.filter(
        (name) => JSON.stringify(first.signals[name]) !== JSON.stringify(second.signals[name]),
      ),
    };
  }

  /**
   * @param {Scene} scene
   * @returns {Promise<Frame>}
   */
  async #render(scene) {
    const { tables, signals } = scene;
    const changes = this.#findChanges(this.#scene, scene);
    /** @param {string} name Vega mutates the rows that it is given. */
    const copyTable = (name) => tables[name].map((row) => ({ ...row }));
    this.#scene = scene;
    if (this.#view) {
      for (const name of changes.tables) this.#view.data(name, copyTable(name));
      for (const name of changes.signals) this.#view.signal(name, signals[name]);
      await this.#view.runAsync();
    } else {
      const spec = structuredClone(this.#spec);
      for (const name of BUILT_IN_SIGNALS) spec[name] = signals[name];
      for (const table of spec.data) if (table.name in tables) table.values = copyTable(table.name);
      for (const signal of spec.signals) {
        if (signal.name in signals) signal.value = signals[signal.name];
      }
      this.#view = (await embed(document.createElement("div"), spec, EMBED_OPTIONS)).view;
    }
    const [pixels] = this.#view.container().getElementsByTagName("canvas");
    return { pixels, width: pixels.style.width, height: pixels.style.height };
  }
}
