// The entry point of an exported talk, which has no kernel.

import { getElement } from "../stepper/web/dom.js";
import { embed } from "../stepper/web/generated.js";
import { StepperView } from "../stepper/web/view.js";
import { Presentation } from "./presentation.js";
import { groupSlides } from "./slides.js";

/** @import { VegaSpec } from "../stepper/web/generated.js" */
/** @import { Snapshot } from "../stepper/web/types.js" */
/** @import { Output } from "./slides.js" */

/**
 * A `Part` of instructor/slides/parts.py.
 * @typedef {{warning: string} & (
 *   {kind: "markdown" | "html" | "image", content: string}
 *   | {kind: "chart", content: VegaSpec}
 *   | {kind: "stepper", content: Snapshot}
 * )} Part
 */

const container = getElement(document, "main");
const darkQuery = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<Output, VegaSpec>} */
const charts = new Map();

/** @param {Part} part */
function createElement(part) {
  if (part.kind === "stepper") return new StepperView(container, part.content).root;
  const element = container.appendChild(document.createElement("div"));
  if (part.kind === "chart") return element;
  element.innerHTML = part.content;
  return part.kind === "image" ? getElement(element, "img") : element;
}

/** @param {Part} part */
function createOutput(part) {
  const isFigure = ["stepper", "chart", "image"].includes(part.kind);
  const output = { element: createElement(part), isFigure, warning: part.warning };
  if (part.kind === "chart") charts.set(output, part.content);
  return output;
}

/** @param {Part[]} parts */
function createCell(parts) {
  const [first] = parts;
  if (first?.kind !== "markdown") return { outputs: parts.map(createOutput) };
  return { markdown: createElement(first), warning: first.warning, outputs: [] };
}

/** Apply the system's theme, with the attribute that JupyterLab uses, and draw the charts in it. */
async function applyTheme() {
  document.body.dataset.jpThemeLight = String(!darkQuery.matches);
  const config = { background: darkQuery.matches ? "#111111" : "#ffffff" };
  const options = { renderer: "svg", actions: false, defaultStyle: false, config };
  for (const [output, spec] of charts) {
    await embed(output.element, structuredClone(spec), options).catch((error) => {
      output.warning = `This chart did not draw: ${error}`;
    });
  }
}

/** @type {{cells: Part[][], warning: string}} */
const talk = JSON.parse(getElement(document, "#talk").textContent);
const cells = talk.cells.map(createCell);
await applyTheme();
darkQuery.addEventListener("change", applyTheme);
addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (!/^(f|F|F5)$/.test(key) || ctrlKey || metaKey) return;
  // Where full screen is not allowed, the slides fill the window.
  document.documentElement.requestFullscreen?.().catch(() => {});
});
const slideNumber = Number.parseInt(location.hash.slice(1), 10);
getElement(document, "#loading").remove();
new Presentation({
  getSlides: () => groupSlides(cells),
  resumeIndex: slideNumber > 1 ? slideNumber - 1 : null,
  warning: talk.warning,
  onChange: (index) => location.replace(`#${index + 1}`),
});
