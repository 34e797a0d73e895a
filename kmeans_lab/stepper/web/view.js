// The stepper's DOM and render loop. It displays what Python computed, and runs no K-means.

import { getElement, setText } from "./dom.js";
import { SPECS, STYLE } from "./generated.js";
import { bindKeys } from "./keys.js";
import { computeLayout, computeMetricSize, isPresented } from "./layout.js";
import { Panel } from "./panel.js";
import { Player } from "./playback.js";
import { bindPointer } from "./pointer_input.js";
import { ChartRenderer } from "./renderer.js";
import { buildScene, getBounds, resizeScene } from "./scene.js";
import { showSettings } from "./settings.js";
import { INITIAL_PROGRESS, isAnimatedStep, Transition, ZoomTransition } from "./transition.js";

/** @import { Connection } from "./connection.js" */
/** @import { Scene } from "./renderer.js" */
/** @import { ActionFactory, Centroid, Metric, Note, Snapshot, Status } from "./types.js" */

const IDLE_MS = 50;
const TIMEOUT_MESSAGE =
  "Python has not answered. If a cell is running, wait for it. " +
  "If the kernel was restarted or stopped, run this cell again. Back and Next still work.";

const MARKUP = `
  <div class="kmeans-controls">
    <button class="kmeans-back">Back</button>
    <button class="kmeans-play">Play</button>
    <button class="kmeans-next">Next</button>
    <input class="kmeans-slider" type="range" aria-label="Step" min="0">
    <button class="kmeans-more" aria-expanded="false">More</button>
  </div>
  <div class="kmeans-settings" hidden>
    <label><input class="kmeans-large" type="checkbox" aria-label="Large type">Large type</label>
  </div>
  <div class="kmeans-stage" role="img"></div>
  <div class="kmeans-side"></div>`;

const styleElement = Object.assign(document.createElement("style"), { textContent: STYLE });

/**
 * One stepper. Its `root` accepts the event "kmeans-reset", which restarts the run and the quiz.
 * If rendering fails, it emits "kmeans-error" and gets the attribute `data-error`.
 */
export class StepperView {
  root = document.createElement("div");
  #connection;
  #panel;
  #image;
  #isLarge;
  #plot = new ChartRenderer(SPECS.plot);
  #metricCharts = {
    inertia: new ChartRenderer(SPECS.inertia),
    distance: new ChartRenderer(SPECS.distance),
  };
  #transition = new Transition();
  #zoom = new ZoomTransition();
  #observers;
  /** @type {Centroid | null} */
  #draggedCentroid = null;
  #hint = "";
  #notice = "";
  /** The tallest text so far for one layout, so that the metric charts do not resize each step. */
  #textBounds = { key: "", height: 0 };
  #tasks = Promise.resolve();
  #isRenderQueued = false;
  #idleTimer = 0;

  /**
   * @param {HTMLElement} parent
   * @param {Snapshot} snapshot
   * @param {Connection} [connection] Without it, the controls that need Python are disabled.
   */
  constructor(parent, { run, image, step, large }, connection) {
    const { root } = this;
    if (!styleElement.isConnected) document.head.append(styleElement);
    Object.assign(root, { className: "kmeans-stepper", innerHTML: MARKUP, tabIndex: 0 });
    root.setAttribute("role", "group");
    root.setAttribute("aria-label", "K-means stepper. Arrow keys step, space plays.");
    root.classList.toggle("kmeans-live", Boolean(connection));
    parent.append(root);
    this.#connection = connection;
    this.#image = image;
    this.#isLarge = large;
    this.#panel = new Panel(this.#getPart("side"));
    this.player = new Player(run, step, () => this.#onViewChange());
    this.layout = computeLayout(root, run.tickLabelLength, large);
    this.#bindControls();
    bindKeys(this);
    bindPointer(this, this.#plot.canvas);
    // JupyterLab hides the page during a theme change, so wait for the next frame.
    const themeObserver = new MutationObserver(() => requestAnimationFrame(this.requestRender));
    themeObserver.observe(document.body, { attributeFilter: ["data-jp-theme-light"] });
    // Rendering resizes `root`, which is an error inside the observer's callback.
    const sizeObserver = new ResizeObserver(() => setTimeout(this.requestRender));
    sizeObserver.observe(root);
    this.#observers = [themeObserver, sizeObserver];
    connection?.open({
      getViewState: () => ({ step: this.player.step, large: this.#isLarge }),
      onUpdate: (...update) => this.#applyUpdate(...update),
      onTimeout: () => {
        this.#draggedCentroid = null;
        this.showNotice(TIMEOUT_MESSAGE);
      },
    });
    this.requestRender();
  }

  get hasKernel() {
    return this.#connection !== undefined;
  }

  /** The displayed bounds while the plot is zoomed, or else null. */
  get focus() {
    return this.player.focus || this.#zoom.isMoving ? this.#zoom.bounds : null;
  }

  close() {
    this.root.remove();
    this.#connection?.close();
    this.player.pause();
    clearTimeout(this.#idleTimer);
    for (const observer of this.#observers) observer.disconnect();
    for (const chart of [this.#plot, ...Object.values(this.#metricCharts)]) {
      this.#enqueueTask(() => chart.close());
    }
  }

  /** @param {ActionFactory} createAction */
  sendRequest(createAction) {
    this.player.pause();
    this.#connection?.enqueueRequest(createAction);
  }

  /** @param {string} notice Replaces the hint until the next step or update. */
  showNotice(notice) {
    this.#notice = notice;
    this.requestRender();
  }

  /** @param {Centroid | null} centroid */
  setDraggedCentroid(centroid) {
    this.#draggedCentroid = centroid;
    this.requestRender();
  }

  clearSelection() {
    this.sendRequest(() => ({ action: "dismiss" }));
    this.player.setSelection(null);
  }

  /** Schedule one render for any number of calls. */
  requestRender = () => {
    if (this.#isRenderQueued) return;
    this.#isRenderQueued = true;
    this.#enqueueTask(() => {
      this.#isRenderQueued = false;
      return this.#renderFrame();
    });
  };

  /** @param {string} name */
  #getPart(name) {
    return getElement(this.root, `.kmeans-${name}`);
  }

  /** @param {() => void | Promise<void>} task */
  #enqueueTask(task) {
    this.#tasks = this.#tasks.then(task).catch((error) => {
      setText(this.#getPart("caption"), `The chart could not be drawn: ${error}`);
      this.root.dataset.error = String(error);
      this.root.dispatchEvent(new Event("kmeans-error"));
      reportError(error);
    });
  }

  #onViewChange() {
    this.#notice = "";
    this.#connection?.syncViewState();
    this.requestRender();
  }

  /**
   * @param {Snapshot} snapshot
   * @param {Status} status
   * @param {boolean} isRemoteChange
   */
  #applyUpdate({ run, image, step, large }, { note, hint, settings }, isRemoteChange) {
    this.#image = image;
    this.#hint = hint;
    const isNewRun = run !== this.player.run;
    this.player.setRun(run);
    if (isRemoteChange) {
      this.#isLarge = large;
      if (step !== this.player.step) this.player.goToStep(step);
    }
    if (isNewRun && this.player.step === 0) this.player.goToStep(this.player.firstFrame);
    this.player.setSelection(note && { step, note });
    if (this.#connection?.isBusy) return; // Keep displaying the input that is still queued.
    this.#draggedCentroid = null;
    showSettings(this.#getPart("settings"), settings, this.#changeSetting);
  }

  /** @type {(label: string, value: unknown) => void} */
  #changeSetting = (label, value) => this.sendRequest(() => ({ action: "set", label, value }));

  #resetRun() {
    this.player.pause();
    this.player.goToStep(this.player.firstFrame);
    this.player.setSelection(null);
    this.#toggleSettings(false);
    this.#connection?.enqueueRequest(() => ({ action: "reset" }), true);
  }

  /** @param {boolean} isOpen */
  #toggleSettings(isOpen) {
    this.#getPart("settings").hidden = !isOpen;
    this.#getPart("more").setAttribute("aria-expanded", String(isOpen));
    this.requestRender();
  }

  #bindControls() {
    const { player, root } = this;
    /** @type {(name: string, type: string, handle: (target: HTMLInputElement) => void) => void} */
    const addListener = (name, type, handle) =>
      this.#getPart(name).addEventListener(type, ({ target }) =>
        handle(/** @type {HTMLInputElement} */ (target)),
      );
    for (const name of ["back", "next", "choices"])
      addListener(name, "click", () => player.pause());
    addListener("back", "click", () => player.stepBack());
    addListener("next", "click", () => player.stepForward());
    addListener("play", "click", () => player.togglePlay());
    addListener("more", "click", () =>
      this.#toggleSettings(Boolean(this.#getPart("settings").hidden)),
    );
    addListener("slider", "input", (slider) => {
      player.pause();
      player.goToStep(slider.valueAsNumber);
    });
    addListener("large", "change", (checkbox) => {
      this.#isLarge = checkbox.checked;
      this.#onViewChange();
    });
    // These buttons disappear when clicked, so move the focus to the root.
    addListener("offer button", "click", () => {
      root.focus({ preventScroll: true });
      this.#changeSetting("Standardise", true);
    });
    addListener("choices", "click", (target) => {
      root.focus({ preventScroll: true });
      const choice = target.closest("button")?.textContent;
      if (choice) player.submitGuess({ choice });
    });
    root.addEventListener("kmeans-reset", () => this.#resetRun());
  }

  /**
   * @param {number} frame
   * @param {number} progress
   * @param {Note | null} note
   * @returns {Scene}
   */
  #buildScene(frame, progress, note) {
    const view = {
      frame,
      progress,
      note,
      bounds: this.#zoom.bounds,
      dragged: this.#draggedCentroid,
    };
    return buildScene(this.player.run, this.#image, this.layout, view);
  }

  async #renderFrame() {
    const { root, player } = this;
    if (!root.clientWidth) return; // The ResizeObserver renders when it becomes visible.
    clearTimeout(this.#idleTimer);
    const { run, frame, note, caption } = player;
    this.layout = computeLayout(root, run.tickLabelLength, this.#isLarge);
    const progress = this.#transition.advanceTo(run, frame);
    this.#zoom.advanceTo(run, player.focus ?? getBounds(run));
    const isFirstFrame = !this.#plot.canvas.parentNode;
    const scene = this.#buildScene(frame, progress, note);
    await Promise.all([this.#plot.showScene(scene), this.#panel.loadImages(run)]);
    this.#updateControls(frame, progress < 1 || this.#zoom.isMoving, caption);
    this.#panel.showFrame(run, frame, caption, this.#notice || this.#hint);
    this.#panel.showNote(note, `${this.layout.panelWidth} ${this.layout.zoom}`);
    this.#panel.showLegend(note?.rays ? ["ray"] : run.legends[player.step]);
    // On a slide, a question or its answer has the panel to itself.
    const hasMetrics = frame >= 0 && !(note && player.isQuiz && isPresented(root));
    this.#panel.getPart("metrics").hidden = !hasMetrics;
    this.#panel.fitPhoto();

    // The first frame does not wait for the metric charts.
    const metricSize = isFirstFrame || !hasMetrics ? null : this.#fitMetricCharts();
    /** @type {[ChartRenderer, object][]} */
    const charts = [[this.#plot, this.layout.plot]];
    for (const [name, chart] of Object.entries(this.#metricCharts)) {
      chart.canvas.hidden = !metricSize || !(name in run.metricLabels);
      if (!metricSize || chart.canvas.hidden) continue;
      await chart.showScene(resizeScene(scene, metricSize));
      charts.push([chart, metricSize]);
    }

    if (isFirstFrame || progress === INITIAL_PROGRESS) {
      requestAnimationFrame(() => setTimeout(this.requestRender)); // After this frame is displayed.
    } else if (progress < 1 || this.#zoom.isMoving) {
      requestAnimationFrame(this.requestRender);
    } else if (!this.#draggedCentroid && !note) {
      this.#idleTimer = setTimeout(() => this.#prerenderAdjacentSteps(frame, charts), IDLE_MS);
    }
  }

  /**
   * @param {number} step
   * @param {[ChartRenderer, object][]} charts The visible charts and their sizes.
   */
  #prerenderAdjacentSteps(step, charts) {
    for (const other of [step, step + 1, step - 1]) {
      const progress = other > step && isAnimatedStep(other) ? INITIAL_PROGRESS : 1;
      /** @param {() => void | Promise<void>} prerender */
      const enqueueIfIdle = (prerender) =>
        this.#enqueueTask(async () => {
          if (!this.#isRenderQueued && other >= 0 && other <= this.player.lastStep)
            await prerender();
        });
      for (const [chart, size] of charts) {
        enqueueIfIdle(() =>
          chart.prerenderScene(resizeScene(this.#buildScene(other, progress, null), size)),
        );
      }
      enqueueIfIdle(() => this.#panel.photo.prerenderStep(other));
    }
  }

  #fitMetricCharts() {
    const { layout, player } = this;
    const panelHeight = isPresented(this.root)
      ? this.#panel.element.clientHeight
      : this.#plot.canvas.offsetHeight;
    const metrics = /** @type {Metric[]} */ (Object.keys(player.run.metricLabels));
    const key = JSON.stringify([
      panelHeight,
      layout,
      metrics,
      player.run.remarks,
      this.#notice,
      player.hasSelection || player.note?.html,
    ]);
    const previousHeight = key === this.#textBounds.key ? this.#textBounds.height : 0;
    this.#textBounds = { key, height: Math.max(previousHeight, this.#panel.textHeight) };
    const availableHeight = panelHeight - (layout.isWide ? this.#textBounds.height : 0);
    return computeMetricSize(layout, metrics.length, availableHeight);
  }

  /**
   * @param {number} frame
   * @param {boolean} isMoving
   * @param {string} caption
   */
  #updateControls(frame, isMoving, caption) {
    const { root, layout, player } = this;
    const stage = this.#getPart("stage");
    if (!this.#plot.canvas.parentNode) {
      stage.append(this.#plot.canvas);
      this.#getPart("best").after(this.#metricCharts.inertia.canvas);
      this.#getPart("distance").after(this.#metricCharts.distance.canvas);
    }
    setText(this.#getPart("play"), player.isPlaying ? "Pause" : "Play");
    Object.assign(this.#getPart("large"), { checked: this.#isLarge });
    Object.assign(this.#getPart("slider"), {
      min: player.firstFrame,
      max: player.lastStep,
      value: frame,
    });
    root.classList.toggle("kmeans-dark", layout.isDark);
    root.classList.toggle("kmeans-wide", layout.isWide);
    root.style.fontSize = `${14 * layout.zoom}px`;
    stage.setAttribute("aria-label", `Points and centroids. ${caption}`);
    root.style.setProperty("--kmeans-plot-size", `${layout.plot.width}px`);
    const { left, top } = layout.plot.padding;
    Object.assign(stage.dataset, {
      step: frame,
      moving: isMoving,
      left,
      top,
      side: layout.plot.width,
    });
  }
}
