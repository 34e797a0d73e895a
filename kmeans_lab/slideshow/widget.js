// The Present button. The default export is a `Frontend` of widgets/loader.js.

import { getElement } from "../stepper/web/dom.js";
import { STYLE } from "./generated.js";
import { readNotebook } from "./notebook_slides.js";
import { Presentation } from "./presentation.js";

const INSTRUCTIONS = "A clicker or → goes on, ↓ skips to the next slide, and Esc ends.";
const RUN_ALL = "Choose Run ▸ Run All Cells in JupyterLab.";
const MAX_BANNER_FAILURES = 3;
const MARKUP = `
  <p class="kmeans-present">
    <button class="kmeans-resume">▶ Present</button>
    <button class="kmeans-restart" hidden>Start again</button>
    <span role="status">${INSTRUCTIONS}</span>
  </p>`;

const styleElement = Object.assign(document.createElement("style"), { textContent: STYLE });

/** @param {string[]} failures */
function summarizeFailures(failures) {
  if (failures.length === 0) return "";
  const omittedCount = failures.length - MAX_BANNER_FAILURES;
  const omitted = omittedCount > 0 ? [`${omittedCount} more are listed beside Present.`] : [];
  return [...failures.slice(0, MAX_BANNER_FAILURES), ...omitted, RUN_ALL].join(" ");
}

/** @param {{el: HTMLElement, signal: AbortSignal}} context */
function render({ el, signal }) {
  if (!styleElement.isConnected) document.head.append(styleElement);
  el.innerHTML = MARKUP;
  const [status, restartButton] = [getElement(el, "span"), getElement(el, ".kmeans-restart")];
  /** @type {Presentation | null} */
  let presentation = null;
  /** @type {number | null} */
  let savedIndex = null;

  /** @param {number | null} resumeIndex */
  async function startPresentation(resumeIndex) {
    const notebook = el.closest(".jp-Notebook");
    if (!notebook || readNotebook(notebook).slides.length === 0) {
      status.textContent = `There is nothing to present. ${RUN_ALL}`;
      return;
    }
    // Where full screen is not allowed, the slides fill the window.
    await document.documentElement.requestFullscreen().catch(() => {});
    if (presentation) return; // After a double click.
    const { failures } = readNotebook(notebook);
    status.textContent = failures.length > 0 ? [...failures, RUN_ALL].join(" ") : INSTRUCTIONS;
    presentation = new Presentation({
      getSlides: () => readNotebook(notebook).slides,
      resumeIndex,
      warning: summarizeFailures(failures),
      onClose(index) {
        [presentation, savedIndex] = [null, index];
        restartButton.hidden = index === null;
      },
    });
  }

  getElement(el, ".kmeans-resume").onclick = () => startPresentation(savedIndex);
  restartButton.onclick = () => startPresentation(null);

  // JupyterLab would handle a slider's arrow keys, and move to another cell.
  /** @param {FocusEvent} event */
  const suppressShortcuts = ({ target }) => {
    if (target instanceof HTMLElement && target.matches(".vega-bind input")) {
      target.dataset.lmSuppressShortcuts = "true";
    }
  };
  addEventListener("focusin", suppressShortcuts, { signal });
  signal.addEventListener("abort", () => presentation?.close());
}

export default { render };
