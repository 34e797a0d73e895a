// Reads slides from the DOM of a JupyterLab notebook.

import { groupSlides } from "./slides.js";

/** @import { Cell, Output } from "./slides.js" */

const OUTPUT = ".jp-OutputArea-output";
const FIGURE = ".kmeans-stepper, .vega-embed";
const FALLBACK = "[class^=kmeans-fallback]";
const PRESENT_BUTTON = ".kmeans-present";
const STDERR = '[data-mime-type="application/vnd.jupyter.stderr"]'; // Warnings and tracebacks.
const EXCEPTION_LINE = /^\w*(Error|Exception|Interrupt)\b/m;
const FAILED_WIDGET = ".kmeans-loading, .kmeans-stepper[data-error], .jupyter-widgets-error-widget";

/** @param {Element} output */
function hasFailed(output) {
  // A widget without a model has only text, such as "Loading widget...".
  if (output.matches(".lm-Panel") && output.childElementCount === 0) return true;
  if (output.matches(".jp-RenderedVegaCommon5, .jp-RenderedVegaCommon")) {
    return !output.querySelector("canvas, svg.marks");
  }
  if (output.matches(STDERR)) return EXCEPTION_LINE.test(output.textContent);
  return output.querySelector(FAILED_WIDGET) !== null;
}

/**
 * @param {Element} cell
 * @param {string} name The subject of a warning about `cell`.
 * @returns {Output[]}
 */
function readOutputs(cell, name) {
  const outputs = [...cell.querySelectorAll(OUTPUT)].filter(
    (output) => !output.parentElement?.closest(OUTPUT) && !output.querySelector(PRESENT_BUTTON),
  );
  return outputs.flatMap((output, index) => {
    if (hasFailed(output)) {
      const fallback = outputs[index + 1]?.querySelector(`${FALLBACK} img`);
      const warning = `${name} did not draw.`;
      return { element: fallback ?? output, isFigure: Boolean(fallback), warning };
    }
    if (output.querySelector(FALLBACK)) return [];
    const figure = output.querySelector(output.matches(".jp-RenderedImage") ? "img" : FIGURE);
    return { element: figure ?? output, isFigure: Boolean(figure) };
  });
}

/**
 * Return the slides, and a description of each cell whose output is missing.
 * @param {Element} notebook
 */
export function readNotebook(notebook) {
  /** @type {Cell[]} */
  const cells = [];
  /** @type {string[]} */
  const failures = [];
  let heading = "";
  for (const [index, cell] of [...notebook.querySelectorAll(".jp-Cell")].entries()) {
    const markdown = cell.querySelector(".jp-MarkdownOutput");
    if (markdown) {
      heading = markdown.querySelector("h1, h2")?.textContent.replace("¶", "") ?? heading;
      cells.push({ markdown, outputs: [] });
      continue;
    }
    const name = heading ? `Cell ${index + 1}, under “${heading}”,` : `Cell ${index + 1}`;
    const prompt = cell.querySelector(".jp-InputPrompt")?.textContent ?? "";
    const hasSource = Boolean(cell.querySelector(".cm-content")?.textContent.trim());
    if (prompt.includes("*")) failures.push(`${name} has not finished.`);
    else if (prompt.includes("[ ]") && hasSource) failures.push(`${name} has not run.`);
    const outputs = readOutputs(cell, name);
    failures.push(...outputs.flatMap(({ warning }) => warning ?? []));
    cells.push({ outputs });
  }
  return { slides: groupSlides(cells), failures };
}
