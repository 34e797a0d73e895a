// Gives words the colour of the cluster that they name. panel.js defines the colour variables.

const CLUSTER_NAME = /\b((?:centroid|cluster) \d+)\b/i;

/**
 * @template {HTMLElement} Target
 * @param {Target} element
 * @param {number | string} k The cluster's index.
 */
export function applyClusterColour(element, k) {
  element.classList.add("kmeans-cluster");
  element.style.setProperty("--kmeans-colour", `var(--kmeans-colour-${k})`);
  return element;
}

/** @param {Node} parent Its phrases such as "centroid 2" are wrapped in coloured elements. */
export function colourClusterNames(parent) {
  for (const node of [...parent.childNodes]) {
    if (!(node instanceof Text)) {
      colourClusterNames(node);
      continue;
    }
    const parts = node.data.split(CLUSTER_NAME).map((textContent, index) => {
      if (index % 2 === 0) return textContent;
      const span = Object.assign(document.createElement("span"), { textContent });
      return applyClusterColour(span, textContent.split(" ")[1]);
    });
    node.replaceWith(...parts);
  }
}
