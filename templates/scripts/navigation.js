// Keeping the address and the page in step: the test set, the class, the ticked runs, the filter and the section.

import { fragmentWith, readAddress, writeAddress } from "./address.js";
import { refreshStaleBlocks } from "./blocks.js";
import { classNames, hasOwnView, showClass } from "./class-switch.js";
import { all, announce, first } from "./dom.js";
import { sectionBeingRead } from "./place.js";
import { showChosen } from "./run-choice.js";
import { showSet } from "./set-switch.js";
import { shown } from "./shown.js";

const PAUSE_IN_SCROLLING = 200; // milliseconds

/** @param {string} query */
function showFilter(query) {
  shown.filter = query;
  /** @type {HTMLInputElement} */
  const input = first(".filter");
  if (!input || input.value === query) return;
  input.value = query;
  input.dispatchEvent(new Event("input"));
}

/** The address keeps the class and the runs that the reader chose, even while a set that lacks them is in view. */
export async function followFragment() {
  const keys = readAddress();
  const isPlainAnchor = location.hash.length > 1 && !location.hash.includes("=");
  if (isPlainAnchor) return;
  const hadChosen = shown.chosen.length > 0;
  shown.chosen = [...new Set(keys.getAll("run"))];
  await showSet(shown.setNames.indexOf(keys.get("test_set")));
  showClass(Math.max(classNames().indexOf(keys.get("positive")), 0));
  refreshStaleBlocks();
  showFilter(keys.get("filter") ?? "");
  if (hadChosen || shown.chosen.length) showChosen(first("#page"));
  const section = all("main > section").find(({ id }) => id === keys.get("section"));
  if (section !== sectionBeingRead()) section?.scrollIntoView();
}

/**
 * The reader keeps their place, although the blocks above it change in height.
 * @param {number} index
 */
function switchClass(index) {
  const reading = sectionBeingRead();
  const topBefore = reading?.getBoundingClientRect().top;
  showClass(index);
  if (!hasOwnView(index)) first("#brief").scrollIntoView({ block: "nearest" });
  else if (reading?.offsetParent && scrollY) scrollBy(0, reading.getBoundingClientRect().top - topBefore);
  const positive = classNames()[index];
  writeAddress({ positive });
  announce(`Showing ${positive} as the positive class`);
}

/**
 * Each test set has a first class of its own, so the one in view is named, unless the reader has chosen one.
 * @param {number} index
 */
function fragmentOfSet(index) {
  const positive = readAddress().get("positive") ?? shown.view.positive;
  return fragmentWith({ test_set: shown.setNames[index], positive, section: "" });
}

/** @param {Event} event */
function onSwitch(event) {
  const control = /** @type {HTMLInputElement} */ (event.target);
  if (!control.closest("#switch")) return;
  const index = Number(control.value);
  if (control.name === "test_set") location.assign(fragmentOfSet(index));
  else switchClass(index);
}

/** @param {MouseEvent} event */
function onLink(event) {
  const link = /** @type {Element} */ (event.target).closest("a");
  if (link?.dataset.set) link.hash = fragmentOfSet(Number(link.dataset.set));
  if (!link?.matches('nav a[href^="#"]')) return;
  event.preventDefault(); // The fragment holds more than the section.
  const section = first(link.hash);
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
  writeAddress({ section: section.id });
}

function watchScrolling() {
  let pause;
  const noteSection = () => {
    const section = sectionBeingRead()?.id;
    const wanted = section === "verdict" ? undefined : section;
    if (wanted !== (readAddress().get("section") ?? undefined)) writeAddress({ section: wanted });
  };
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(noteSection, PAUSE_IN_SCROLLING);
  });
}

export function watchNavigation() {
  addEventListener("hashchange", followFragment);
  document.addEventListener("change", onSwitch);
  document.addEventListener("click", onLink);
  watchScrolling();
}
