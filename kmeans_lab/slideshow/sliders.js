// Lets a clicker operate the sliders of a Vega chart.

/**
 * Display the value of `input` with digit separators, in place of Vega's unformatted one.
 * @param {HTMLInputElement} input
 */
function addFormattedValue(input) {
  const rawValue = input.nextElementSibling;
  if (!rawValue || rawValue.nextElementSibling) return;
  const output = document.createElement("output");
  const showValue = () => {
    output.textContent = input.valueAsNumber.toLocaleString("en", { maximumSignificantDigits: 6 });
  };
  rawValue.after(output);
  input.addEventListener("input", showValue);
  showValue();
}

/** Steps through a chart's sliders. At index i, slider i is doubled; at -1, none is. */
export class SliderSequence {
  #index = -1;
  #inputs;
  #initialValues;

  /** @param {HTMLElement} slide */
  constructor(slide) {
    this.#inputs = [...slide.querySelectorAll("input")].filter((input) =>
      input.matches(".vega-bind [type=range]"),
    );
    this.#initialValues = this.#inputs.map((input) => input.valueAsNumber);
    for (const input of this.#inputs) addFormattedValue(input);
  }

  /**
   * @param {number} offset
   * @returns {boolean} False if the resulting index is out of range.
   */
  moveBy(offset) {
    const index = this.#index + offset;
    if (index < -1 || index >= this.#inputs.length) return false;
    this.#index = index;
    for (const [other, input] of this.#inputs.entries()) {
      input.valueAsNumber = this.#initialValues[other] * (other === index ? 2 : 1);
      input.dispatchEvent(new Event("input"));
    }
    return true;
  }

  restoreValues() {
    if (this.#index >= 0) this.moveBy(-1 - this.#index);
  }
}
