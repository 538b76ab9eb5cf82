// What the reader has chosen, as it stands in the address's fragment, so that a copied link shows the same.

/** @typedef {Record<string, string | string[] | undefined>} Changes An empty value takes its key out. */

const KEYS = ["test_set", "positive", "run", "filter", "sort", "section"];

export function readAddress() {
  return new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
}

/** @param {Changes} changes */
export function fragmentWith(changes) {
  const standing = readAddress();
  const valuesOf = (key) => (key in changes ? [changes[key]].flat().filter(Boolean) : standing.getAll(key));
  return `#${new URLSearchParams(KEYS.flatMap((key) => valuesOf(key).map((value) => [key, value])))}`;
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
