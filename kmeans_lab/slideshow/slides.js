// Groups a notebook's cells into slides, for both Present and an exported page.

/**
 * @typedef {object} Output
 * @property {Element} element
 * @property {boolean} isFigure Whether it is a stepper, a chart or an image.
 * @property {string} [warning] Why the output is missing or incomplete.
 */

/**
 * @typedef {object} Cell
 * @property {Element} [markdown]
 * @property {Output[]} outputs
 * @property {string} [warning] What is missing from `markdown`.
 */

/**
 * The elements are moved onto the slide, and moved back afterwards.
 * @typedef {object} Slide
 * @property {string} heading The most recent heading, which is the title if there is no `markdown`.
 * @property {Element} [markdown]
 * @property {Element} [figure]
 * @property {Element[]} outputs Text and tables, below `markdown` or beside `figure`.
 * @property {string} [warning]
 */

const MAX_FIGURE_TEXT_LENGTH = 300;
const NOTES_PREFIX = /^\s*Speaker notes?\b/i;

/** @param {Element} markdown */
export function findSpeakerNotes(markdown) {
  const quotes = [...markdown.querySelectorAll("blockquote")];
  return quotes.filter((quote) => NOTES_PREFIX.test(quote.textContent));
}

/** @param {Slide} slide */
export function getElements({ markdown, figure, outputs }) {
  return [markdown, figure, ...outputs].filter((element) => element !== undefined);
}

/** @param {Slide} slide */
function hasSpaceForFigure({ markdown, figure, outputs }) {
  if (!markdown || figure || outputs.length > 0) return false;
  if (markdown.querySelector("img, table, pre, li")) return false;
  const notes = findSpeakerNotes(markdown).map((note) => note.textContent);
  return markdown.textContent.length - notes.join("").length <= MAX_FIGURE_TEXT_LENGTH;
}

/** @param {Element} markdown */
function readHeading(markdown) {
  const nodes = markdown.querySelector("h1, h2, h3")?.childNodes;
  if (!nodes) return undefined;
  const isTitleText = (/** @type {Node} */ node) =>
    !(node instanceof Element && node.matches("small, .jp-InternalAnchorLink"));
  const texts = [...nodes].filter(isTitleText).map((node) => node.textContent);
  return texts.join("").trim();
}

/**
 * Begin a slide at each Markdown cell, and at each figure that does not fit on the current slide.
 * @param {Cell[]} cells
 */
export function groupSlides(cells) {
  /** @type {Slide[]} */
  const slides = [];
  let heading = "";
  for (const { markdown, outputs, warning } of cells) {
    if (markdown) {
      heading = readHeading(markdown) ?? heading;
      slides.push({ heading, markdown, outputs: [], warning });
    }
    /** @type {Element | undefined} This cell's latest chart or image, which text can be beside. */
    let chart;
    for (const { element, isFigure, warning } of outputs) {
      let slide = slides.at(-1);
      const fits = slide && (isFigure ? hasSpaceForFigure(slide) : slide.figure === chart);
      if (!slide || !fits || (warning && slide.warning)) {
        slide = { heading, outputs: [] };
        slides.push(slide);
        chart = undefined;
      }
      slide.warning ||= warning;
      if (isFigure) {
        slide.figure = element;
        chart = element.matches(".kmeans-stepper") ? undefined : element;
      } else slide.outputs.push(element);
    }
  }
  return slides;
}
