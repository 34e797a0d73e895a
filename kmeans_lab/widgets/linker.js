// The runtime of bundler.py. A notebook has no URL from which to import the package's modules.

/**
 * Import modules from their source text, through blob URLs.
 * @param {string[]} sources In dependency order. The specifier "module:N" refers to `sources[N]`.
 * @returns {Promise<{default: unknown}>} The last module.
 */
export async function importModules(sources) {
  /** @type {string[]} */
  const urls = [];
  for (const source of sources) {
    const linked = source.replace(/"module:(\d+)"/g, (_, index) => `"${urls[Number(index)]}"`);
    urls.push(URL.createObjectURL(new Blob([linked], { type: "text/javascript" })));
  }
  try {
    return await import(urls[urls.length - 1]);
  } finally {
    for (const url of urls) URL.revokeObjectURL(url);
  }
}
