// The hierarchy diagram, and placing a metric's meaning beside its name.

function startHierarchy(diagram) {
  const node = (name) => diagram.querySelector(`[data-node="${name}"]`);
  const feeding = (name) => [name, ...(node(name).dataset.feeds?.split(" ").flatMap(feeding) ?? [])];
  const buttons = all("[data-feeds]", diagram);
  for (const chosen of buttons) {
    chosen.onclick = () => {
      const lit = feeding(chosen.dataset.node);
      for (const part of all("[data-node], [data-into]", diagram)) {
        part.classList.toggle("lit", lit.includes(part.dataset.node ?? part.dataset.into));
      }
      for (const other of buttons) other.setAttribute("aria-pressed", other === chosen);
    };
    chosen.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      chosen.onclick();
    };
  }
}

let explained; // the term whose meaning was opened last, and where in the window it stood

// Without this the meaning still opens, in the middle of the window.
function placeMeaning(term) {
  if (!term.popoverTargetElement) return;
  const box = term.getBoundingClientRect();
  explained = { term, top: box.top };
  const below = box.bottom < innerHeight - 180;
  Object.assign(term.popoverTargetElement.style, {
    margin: 0,
    position: "fixed",
    left: `${Math.max(16, Math.min(box.left, innerWidth - 384))}px`,
    top: below ? `${box.bottom + 6}px` : "auto",
    bottom: below ? "auto" : `${innerHeight - box.top + 6}px`,
  });
}

// A scroll is reported a frame late, so the one that brought the term into view can follow the opening.
function closeMeaningLeftBehind() {
  const meaning = explained?.term.popoverTargetElement;
  if (meaning?.matches(":popover-open") && Math.abs(explained.term.getBoundingClientRect().top - explained.top) > 1) meaning.hidePopover();
}
