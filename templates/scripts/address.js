// What the reader has chosen, as it stands in the address's fragment, so that a copied link shows the same.

/** @typedef {Record<string, string | string[] | undefined>} Changes An empty value takes its key out. */

export function readAddress() {
  return new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
}

/** @param {Changes} changes */
export function fragmentWith(changes) {
  const keys = readAddress();
  for (const [key, values] of Object.entries(changes)) {
    keys.delete(key);
    for (const value of [values].flat().filter(Boolean)) keys.append(key, value);
  }
  return `#${keys}`;
}

/**
 * Change the address, without adding a step to the browser's history.
 * @param {Changes} changes
 */
export function writeAddress(changes) {
  try {
    history.replaceState(null, "", fragmentWith(changes));
  } catch {
    // A sandboxed frame may not.
  }
}
