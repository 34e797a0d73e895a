// A full-screen slideshow of live DOM nodes. It does not depend on a notebook or a kernel.

import { getElement } from "../stepper/web/dom.js";
import { SliderSequence } from "./sliders.js";
import { findSpeakerNotes, getElements } from "./slides.js";

/** @import { Slide } from "./slides.js" */

/** @type {Record<string, number>} */
const STEP_KEYS = { PageDown: 1, ArrowRight: 1, " ": 1, PageUp: -1, ArrowLeft: -1 };
/** @type {Record<string, number>} */
const SLIDE_KEYS = { ArrowDown: 1, ArrowUp: -1 };
const BLANK_KEYS = ["b", "B", "."];
const NOTES_KEYS = ["n", "N"];
const END_MESSAGE = "This is the end. Go on once more to start again.";
const TEXT_SCALES = [1.35, 1.2, 1.1, 1, 0.9, 0.8];
const SCROLL_FRACTION = 0.8;
const MARKUP = `
  <section class="kmeans-slide" tabindex="-1">
    <header class="kmeans-text"></header>
    <figure></figure>
    <div class="kmeans-text kmeans-outputs"></div>
  </section>
  <aside role="alert"></aside>
  <footer>
    <span class="kmeans-status" role="status"></span>
    <button data-key="PageUp" aria-label="Go back" title="Go back (PageUp)">‹</button>
    <span class="kmeans-counter"></span>
    <button data-key="PageDown" aria-label="Go on" title="Go on (PageDown)">›</button>
    <button data-key="ArrowDown" aria-label="Skip slide" title="Skip slide (↓)">»</button>
  </footer>`;

export class Presentation {
  #dialog = Object.assign(document.createElement("dialog"), { innerHTML: MARKUP });
  #stage = getElement(this.#dialog, ".kmeans-slide");
  #banner = getElement(this.#dialog, "aside");
  #status = getElement(this.#dialog, ".kmeans-status");
  #controller = new AbortController();
  /** @type {Map<Element, Comment>} The original position of each element of the current slide. */
  #placeholders = new Map();
  #sliders = new SliderSequence(this.#stage);
  #getSlides;
  #onChange;
  #onClose;
  #index;
  #isLastSlide = false;

  /**
   * @param {object} options
   * @param {() => Slide[]} options.getSlides Called for each slide change, with no element moved.
   * @param {number | null} options.resumeIndex The first slide, or null to restart all steppers.
   * @param {string} options.warning A message for the first slide.
   * @param {(index: number) => void} [options.onChange] Gets the index of each slide displayed.
   * @param {(resumeIndex: number | null) => void} [options.onClose] Gets null after the last slide.
   *   Without it, the presentation is the whole page and Escape does not close it.
   */
  constructor({ getSlides, resumeIndex, warning, onChange, onClose }) {
    this.#getSlides = getSlides;
    this.#onChange = onChange;
    this.#onClose = onClose;
    this.#index = resumeIndex ?? 0;
    if (resumeIndex === null) this.#resetSteppers();
    this.#dialog.className = "kmeans-slideshow";
    document.body.append(this.#dialog);
    this.#bindEvents();
    // A modal dialog blocks keys and clicks from the page behind it.
    if (onClose) this.#dialog.showModal();
    else this.#dialog.show();
    this.#changeSlide(0);
    this.#banner.textContent ||= warning;
  }

  close() {
    this.#controller.abort();
    this.#restoreElements();
    this.#dialog.remove();
    if (document.fullscreenElement) document.exitFullscreen();
    this.#onClose?.(this.#isLastSlide || this.#index === 0 ? null : this.#index);
  }

  #bindEvents() {
    const options = { signal: this.#controller.signal };
    addEventListener("keydown", (event) => this.#handleKey(event), options);
    addEventListener("resize", () => this.#fitText(), options);
    // After a click beside a stepper, the clicker must still operate the stepper.
    for (const element of [this.#stage, this.#dialog]) element.onfocus = () => this.#focusSlide();
    for (const button of this.#dialog.querySelectorAll("button")) {
      const init = { key: button.dataset.key, bubbles: true, cancelable: true };
      button.onclick = () => this.#focusSlide().dispatchEvent(new KeyboardEvent("keydown", init));
    }
    if (!this.#onClose) return;
    addEventListener("fullscreenchange", () => document.fullscreenElement || this.close(), options);
    this.#dialog.addEventListener("close", () => this.close(), options);
  }

  /** Focus the element that handles keys first, and return it. */
  #focusSlide() {
    const stepper = this.#stage.querySelector(".kmeans-stepper");
    const target = stepper instanceof HTMLElement ? stepper : this.#stage;
    target.focus({ preventScroll: true });
    return target;
  }

  #resetSteppers() {
    for (const { figure } of this.#getSlides()) figure?.dispatchEvent(new Event("kmeans-reset"));
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const { key } = event;
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    // Many clickers send F5, which would reload the page. Undo and redo would edit a cell.
    if (key === "F5" || (hasModifier && /^[zy]$/i.test(key))) event.preventDefault();
    const controls = key === " " ? "button, input, select, textarea" : "input, select, textarea";
    const isInControl = event.target instanceof Element && event.target.matches(controls);
    if (hasModifier || (isInControl && !key.startsWith("Page"))) return;
    const { classList } = this.#dialog;
    classList.toggle(
      "kmeans-blank",
      BLANK_KEYS.includes(key) && !classList.contains("kmeans-blank"),
    );
    if (NOTES_KEYS.includes(key)) classList.toggle("kmeans-with-notes");
    const offset = STEP_KEYS[key] ?? SLIDE_KEYS[key];
    if (!offset) return;
    const isEndShown = this.#status.textContent === END_MESSAGE;
    this.#status.textContent = "";
    if (event.defaultPrevented) return; // A stepper prevents the keys that it handles.
    event.preventDefault();
    if (key in STEP_KEYS && (this.#sliders.moveBy(offset) || this.#scrollText(offset))) return;
    if (offset > 0 && isEndShown) this.#restartTalk();
    else this.#changeSlide(offset);
  }

  /**
   * @param {number} direction
   * @returns {boolean} False if the slide has a figure, or no more text in that direction.
   */
  #scrollText(direction) {
    const stage = this.#stage;
    if (stage.matches(".kmeans-figure")) return false;
    const { scrollTop } = stage;
    stage.scrollTop += direction * SCROLL_FRACTION * stage.clientHeight;
    return Math.abs(stage.scrollTop - scrollTop) > 1;
  }

  #restartTalk() {
    this.#restoreElements();
    this.#resetSteppers();
    this.#index = 0;
    this.#changeSlide(0);
  }

  /** @param {number} offset */
  #changeSlide(offset) {
    const [currentElement] = this.#placeholders.keys();
    this.#restoreElements();
    // Running cells may have inserted slides, so find the current one by its content.
    const slides = this.#getSlides();
    const currentIndex = slides.findIndex((slide) => getElements(slide)[0] === currentElement);
    const index = (currentIndex < 0 ? this.#index : currentIndex) + offset;
    this.#index = Math.max(0, Math.min(index, slides.length - 1));
    this.#isLastSlide = this.#index === slides.length - 1;
    this.#showSlide(slides[this.#index]);
    if (offset > 0 && index >= slides.length) this.#status.textContent = END_MESSAGE;
    const number = this.#index + 1;
    getElement(this.#dialog, ".kmeans-counter").textContent = `${number} / ${slides.length}`;
    this.#dialog.style.setProperty("--kmeans-progress", `${(100 * number) / slides.length}%`);
    this.#onChange?.(this.#index);
  }

  /** @param {Slide} slide */
  #showSlide(slide) {
    const { heading, markdown, figure, outputs, warning = "" } = slide;
    const stage = this.#stage;
    for (const element of getElements(slide)) {
      const placeholder = document.createComment("");
      element.replaceWith(placeholder);
      this.#placeholders.set(element, placeholder);
    }
    for (const note of markdown ? findSpeakerNotes(markdown) : []) {
      note.classList.add("kmeans-speaker-notes");
    }
    const title = Object.assign(document.createElement("h2"), { textContent: heading });
    getElement(stage, "header").replaceChildren(markdown ?? (heading && title));
    getElement(stage, ":scope > figure").replaceChildren(figure ?? "");
    getElement(stage, ".kmeans-outputs").replaceChildren(...outputs);
    stage.classList.toggle("kmeans-figure", Boolean(figure));
    stage.scrollTop = 0;
    this.#sliders = new SliderSequence(stage);
    this.#banner.textContent = warning;
    this.#fitText();
    this.#focusSlide();
  }

  #restoreElements() {
    this.#sliders.restoreValues();
    for (const [element, placeholder] of this.#placeholders) placeholder.replaceWith(element);
    this.#placeholders.clear();
  }

  /** Select the largest text at which a slide with no figure does not overflow. */
  #fitText() {
    const stage = this.#stage;
    for (const scale of stage.matches(".kmeans-figure") ? [1] : TEXT_SCALES) {
      stage.style.setProperty("--kmeans-text-scale", String(scale));
      if (stage.scrollHeight <= stage.clientHeight && stage.scrollWidth <= stage.clientWidth)
        return;
    }
  }
}
