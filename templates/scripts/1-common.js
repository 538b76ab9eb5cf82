// What the other scripts share. The files in this folder are joined, in order, into one module.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const button = (text, onclick, properties = {}) =>
  element("button", { type: "button", onclick, ...properties }, text);

async function unpack(id) {
  const text = document.getElementById(id).textContent;
  const bytes = Uint8Array.fromBase64?.(text) ?? Uint8Array.from(atob(text), (c) => c.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

function save(href, name, ending) {
  element("a", { href, download: `${name.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60)}.${ending}` }).click();
}

const announce = (text) => (document.getElementById("announcer").textContent = text);

// What the reader has set lasts through a switch and, where the browser allows storage, a reload.
const memory = new Map();
const memoryKey = (key) => `${document.querySelector('[name="reportgen-build"]').content} ${key}`;
function remember(key, value) {
  memory.set(key, value);
  try {
    sessionStorage.setItem(memoryKey(key), JSON.stringify(value));
  } catch {} // as in a sandboxed frame
}
function recall(key) {
  try {
    return memory.get(key) ?? JSON.parse(sessionStorage.getItem(memoryKey(key)));
  } catch {
    return null;
  }
}

// What is in view: a positive class's runs and analyses; and the place of a test set, or -1 for the whole.
let view;
let shownSet = -1;
