// A select box forgets what was typed unless Enter is pressed. On the Upload page a file would then
// go into another forum, or be read in another zone, so leaving the box counts as Enter.
const BOX = "[class*=st-key-upload-] input[role=combobox]";
let typedIn = null;

function enter() {
  const box = typedIn;
  typedIn = null;
  if (box !== document.activeElement || !box.value.trim()) return;
  for (const type of ["keydown", "keyup"]) {
    box.dispatchEvent(new KeyboardEvent(type, { key: "Enter", code: "Enter", bubbles: true }));
  }
}

document.addEventListener("input", ({ target }) => (typedIn = target.matches(BOX) ? target : null));

window.addEventListener("pointerdown", ({ target }) => {
  if (target.closest("[role=listbox]")) typedIn = null;
  else if (typedIn && !typedIn.closest("[data-testid=stSelectbox]").contains(target)) enter();
}, true);

window.addEventListener("keydown", ({ key }) => {
  if (key === "Tab" && typedIn) enter();
  else if (key === "Enter" || key === "Escape") typedIn = null;
}, true);
