// @ts-nocheck
// Shows the settings that Python describes. Controls are kept and updated, so they keep the focus.

export function showSettings(panel, settings, onChange) {
  const labels = new Map([...panel.querySelectorAll("[data-setting]")].map((label) => [label.dataset.setting, label]));
  for (const [name, label] of labels) label.hidden = !(name in settings);
  for (const [name, setting] of Object.entries(settings)) {
    if (!labels.has(name)) {
      labels.set(name, makeSetting(name, setting, onChange));
      panel.lastElementChild.before(labels.get(name));
    }
    const control = labels.get(name).querySelector("input, select");
    if (setting.options && control.dataset.options !== JSON.stringify(setting.options)) {
      control.dataset.options = JSON.stringify(setting.options);
      control.replaceChildren(...setting.options.map((option) => new Option(option, option)));
    }
    if (control.dataset.editing) continue; // A reply must not overwrite a number that is being typed.
    control[control.type === "checkbox" ? "checked" : "value"] = setting.value;
  }
}

function makeSetting(name, { options, min, max }, onChange) {
  const label = document.createElement("label");
  const control = document.createElement(options ? "select" : "input");
  label.dataset.setting = name;
  control.setAttribute("aria-label", name);
  if (options) {
    label.append(name, control);
    control.onchange = () => onChange(name, control.value);
  } else if (max) {
    label.append(name, Object.assign(control, { type: "number", min, max, required: true }));
    control.oninput = () => (control.dataset.editing = "true");
    control.onblur = () => delete control.dataset.editing;
    control.onchange = () => {
      delete control.dataset.editing;
      if (control.reportValidity()) onChange(name, control.valueAsNumber);
    };
  } else {
    label.append(Object.assign(control, { type: "checkbox" }), name);
    control.onchange = () => onChange(name, control.checked);
  }
  return label;
}
