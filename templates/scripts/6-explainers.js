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

// Without this the meaning still opens, in the middle of the window.
function placeMeaning(term) {
  if (!term.popoverTargetElement) return;
  const box = term.getBoundingClientRect();
  const below = box.bottom < innerHeight - 180;
  Object.assign(term.popoverTargetElement.style, {
    margin: 0,
    position: "fixed",
    left: `${Math.max(16, Math.min(box.left, innerWidth - 384))}px`,
    top: below ? `${box.bottom + 6}px` : "auto",
    bottom: below ? "auto" : `${innerHeight - box.top + 6}px`,
  });
}
