// The stepper's theme and its dimensions in CSS pixels.

/** @typedef {ReturnType<typeof computeLayout>} Layout */

const MIN_WIDE_WIDTH = 640;
const LARGE_ZOOM = 1.5;
// At zoom 1.
const MIN_METRIC_HEIGHT = 36;
const MAX_METRIC_HEIGHT = 190;

/** @param {HTMLElement} root */
export function isDarkTheme(root) {
  // Outside JupyterLab, light text implies a dark page.
  const isLight = document.body.dataset.jpThemeLight;
  if (isLight) return isLight === "false";
  const channels = getComputedStyle(root.parentElement ?? root).color.match(/[\d.]+/g) ?? [];
  const [red, green, blue] = channels.map(Number);
  return red + green + blue > 450;
}

/** @param {HTMLElement} root */
export function isPresented(root) {
  return root.closest(".kmeans-slideshow") !== null;
}

/**
 * @param {HTMLElement} root
 * @param {number} tickLabelLength The longest label on the y axis, in characters.
 * @param {boolean} isLarge
 */
export function computeLayout(root, tickLabelLength, isLarge) {
  const width = root.clientWidth;
  const isWide = width > MIN_WIDE_WIDTH;
  let zoom = isLarge ? LARGE_ZOOM : 1;
  if (isPresented(root)) zoom = Math.max(1, Math.min(innerHeight / 500, innerWidth / 860));
  const padding = {
    left: Math.round((32 + 7.6 * tickLabelLength) * zoom),
    bottom: Math.round(42 * zoom),
    top: Math.round(27 * zoom),
    right: Math.round(14 * zoom),
  };
  // An iframe's height follows its content, so use the screen's.
  const windowHeight = window === window.top ? innerHeight : screen.availHeight - 100;
  let size = Math.min(width / 2, Math.max(windowHeight - 280, 320), 640);
  if (isPresented(root)) {
    size = Math.min(root.clientHeight - padding.top - padding.bottom, width * 0.6 - padding.left);
  }
  if (!isWide) size = width - padding.left - padding.right;
  size = Math.floor(Math.max(size, 160));
  const panelWidth = isWide ? width - size - padding.left - padding.right - 14 * zoom : width;
  const isDark = isDarkTheme(root);
  return { isWide, isDark, zoom, panelWidth, plot: { width: size, height: size, padding } };
}

/**
 * Return the size of each metric chart, or null if the charts do not fit.
 * @param {Layout} layout
 * @param {number} chartCount
 * @param {number} availableHeight The side panel's height that its text leaves free.
 */
export function computeMetricSize({ zoom, panelWidth }, chartCount, availableHeight) {
  const padding = { left: 54 * zoom, bottom: 42 * zoom, top: 10 * zoom, right: 14 * zoom };
  const height = availableHeight / chartCount - padding.top - padding.bottom - 1;
  if (height < MIN_METRIC_HEIGHT * zoom) return null;
  return {
    width: Math.floor(Math.min(panelWidth - padding.left - padding.right, 400 * zoom)),
    height: Math.floor(Math.min(height, MAX_METRIC_HEIGHT * zoom)),
    padding,
  };
}
