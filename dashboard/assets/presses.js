// A double click is one press. Its second half is dropped whole, because by then something else
// may lie under the pointer: the next case's button, a link, or the backdrop that closes a dialog.
const PRESSABLE = "button, [role=menuitem], .lk a[href]";
const STEPPERS = "[data-testid=stNumberInput], [role=application], [data-baseweb=calendar]";
const DOUBLE_MS = 500;
const NEAR_PX = { mouse: 6, pen: 12, touch: 30 };

let last = null; // the latest click on something pressable
let dropping = false;

function isSecondHalf(event) {
  if (!last) return false;
  const distance = Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY);
  return event.timeStamp - last.timeStamp < DOUBLE_MS && distance <= NEAR_PX[event.pointerType];
}

function guard(event) {
  if (event.type === "pointerdown") dropping = isSecondHalf(event);
  const clicked = event.type === "click";
  if (clicked && event.detail === 0) return; // made by a key
  // Someone who has set a slower double click is believed too.
  if (dropping || (clicked && last && event.detail > 1)) {
    event.preventDefault();
    event.stopImmediatePropagation();
    if (clicked) last = event;
  } else if (clicked) {
    last = event.target.closest(PRESSABLE) && !event.target.closest(STEPPERS) ? event : null;
  }
}

for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
  window.addEventListener(type, guard, true);
}
// Whoever has typed since is not double-clicking.
window.addEventListener("input", () => (last = null), true);
