// Bringing the page's blocks to life, and swapping in those of another positive class.

import { chooserOf, showChoice } from "./choosers.js";
import { all, first } from "./dom.js";
import { enhanceChart, forgetCharts } from "./live-charts.js";
import { addTicks, showChosen } from "./run-choice.js";
import { shown } from "./shown.js";
import { enhanceTable } from "./tables.js";
import { enhanceTrend } from "./trend-choice.js";

/** @import { TaskCharts, View } from "./types.js" */

/** @type {TaskCharts["enhance"][]} */
const taskEnhancers = [];

/** @param {TaskCharts[]} taskCharts */
export function addEnhancers(taskCharts) {
  taskEnhancers.push(...taskCharts.map((charts) => charts.enhance).filter(Boolean));
}

/**
 * Add the controls and charts to fresh HTML.
 * @param {HTMLElement} root
 */
export function enhance(root) {
  for (const box of all(".table", root)) enhanceTable(box);
  enhanceTrend(root);
  for (const enhanceForTask of taskEnhancers) enhanceForTask(root);
  for (const figure of all(".chart", root)) enhanceChart(figure);
  addTicks(root);
  if (shown.chosen.length) showChosen(root);
}

/** @param {HTMLElement} block */
function foldsOf(block) {
  return all("summary", block).map((summary) => ({ title: summary.textContent, details: summary.closest("details") }));
}

/**
 * Replace a block with that of the view, keeping what the reader has opened and chosen in it.
 * @param {HTMLElement} block
 */
function refreshBlock(block) {
  const wasOpen = new Map(foldsOf(block).map(({ title, details }) => [title, details.open]));
  const showedRates = first('[value="rates"]:checked', block);
  const choice = chooserOf(block)?.value;
  forgetCharts(block);
  block.innerHTML = shown.view.blocks[block.dataset.block];
  for (const { title, details } of foldsOf(block)) details.open = wasOpen.get(title) ?? details.open;
  if (showedRates) first('[value="rates"]', block)?.click();
  if (choice) showChoice(block, choice);
  enhance(block);
  block.removeAttribute("aria-busy");
}

export function refreshStaleBlocks() {
  for (const block of all("[aria-busy]")) refreshBlock(block);
}

/**
 * What lies below the window follows once the rest is painted, so that the switch answers at once.
 * @param {View} view
 */
export function showView(view) {
  if (view === shown.view) return;
  shown.view = view;
  const blocks = all("[data-block]").filter((block) => block.dataset.block in view.blocks);
  for (const block of blocks) block.setAttribute("aria-busy", "true");
  const inSight = blocks.filter((block) => block.getBoundingClientRect().top < innerHeight);
  for (const block of inSight) refreshBlock(block);
  requestAnimationFrame(() => setTimeout(refreshStaleBlocks, 30));
}
