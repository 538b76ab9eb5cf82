// Reading a filter such as `width = 8 learning_rate < 0.01 resnet`. A run is kept if every part holds for it.

/**
 * @typedef {object} Searchable
 * @property {string} name
 * @property {Record<string, unknown>} values Its settings and its figures, by name.
 */

const CONDITION = /([^\s,<>=!]+)\s*(<=|>=|!=|==|=|<|>)\s*(?:["'“‘]([^"'”’]*)["'”’]?|([^\s,]*))/g;
const SHOWN_DIGITS = 3;

/** @param {unknown} value */
function numberIn(value) {
  const isNumeric = typeof value === "number" || (typeof value === "string" && value.trim() !== "");
  return isNumeric ? Number(value) : Number.NaN;
}

/** @param {unknown} value */
export function textOf(value) {
  if (typeof value === "number" && value % 1) return String(Number(value.toPrecision(12)));
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * A fraction also equals the three digits to which tables round it.
 * @param {unknown} value
 * @param {string} typed
 */
function isEqual(value, typed) {
  const number = numberIn(value);
  if (Number.isNaN(number)) return textOf(value).toLowerCase() === typed;
  return number === Number(typed) || (number % 1 !== 0 && Number(number.toPrecision(SHOWN_DIGITS)) === Number(typed));
}

/**
 * Dates, and other texts that start with a digit, are in the order of their characters.
 * @param {unknown} value
 * @param {string} typed
 */
function excess(value, typed) {
  if (!Number.isNaN(Number(typed))) return numberIn(value) - Number(typed);
  const areDates = typeof value === "string" && /^\d/.test(value) && /^\d/.test(typed);
  return areDates ? value.localeCompare(typed, "en", { numeric: true }) : Number.NaN;
}

/** @type {Record<string, (excess: number) => boolean>} */
const ORDERS = {
  "<": (excess) => excess < 0,
  "<=": (excess) => excess <= 0,
  ">": (excess) => excess > 0,
  ">=": (excess) => excess >= 0,
};

/**
 * Prepare some runs for searching. The result takes a query, and gives the runs to keep and a sentence if there are none.
 * @template {Searchable} Run
 * @param {Run[]} runs
 */
export function searchOf(runs) {
  const keys = [...new Set(runs.flatMap((run) => Object.keys(run.values)))];
  const texts = new Map(runs.map((run) => [run, searchableText(run)]));

  /** `lr` stands for `optimizer.lr` too, unless some setting has just that name. */
  const keysNamed = (/** @type {string} */ name) => {
    const exact = keys.filter((key) => key.toLowerCase() === name);
    return exact.length ? exact : keys.filter((key) => key.toLowerCase().endsWith(`.${name}`));
  };

  return (/** @type {string} */ query) => {
    /** @type {((run: Run) => boolean)[]} */
    const tests = [];
    /** @type {string[]} */
    const unknown = [];
    const addCondition = (_, name, sign, quoted, bare) => {
      const typed = quoted ?? bare.replace(/^([\d.]+)%$/, (_, percent) => String(Number(`${percent}e-2`)));
      const named = keysNamed(name);
      if (!named.length) {
        unknown.push(name);
        return `${name}${sign}${typed}`; // It may be a part of a run's name.
      }
      const valuesOf = (run) => named.map((key) => run.values[key] ?? null).filter((value) => value !== null);
      // Among texts such as the versions "1.1" and "1.10", the one that is spelled as typed is meant.
      const values = runs.flatMap(valuesOf);
      const isSpelledSo = (value) => textOf(value).toLowerCase() === typed;
      const goesBySpelling = values.some((value) => typeof value === "string") && values.some(isSpelledSo);
      const equals = (value) => (goesBySpelling ? isSpelledSo(value) : isEqual(value, typed));
      const holds = (value) => (sign in ORDERS ? ORDERS[sign](excess(value, typed)) : equals(value));
      if (typed) tests.push((run) => valuesOf(run).some(holds) !== (sign === "!="));
      return "";
    };
    const words = query
      .toLowerCase()
      .replace(CONDITION, addCondition)
      .split(/[\s,]+/);
    for (const word of words.filter((each) => each && each !== "and"))
      tests.push((run) => texts.get(run).includes(word));
    const kept = runs.filter((run) => tests.every((test) => test(run)));
    const why = unknown.length ? ` The filter knows no setting or figure called “${unknown[0]}”.` : "";
    return { kept, complaint: kept.length ? "" : `No run matches.${why}` };
  };
}

/** @param {Searchable} run */
function searchableText({ name, values }) {
  const words = Object.values(values).filter((value) => typeof value === "string" && Number.isNaN(Number(value)));
  return [name, ...words].join("\n").toLowerCase();
}
