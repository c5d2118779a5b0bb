// A download is made from what the fields hold when it is asked for. Streamlit sends a field only
// when it is left, so a link that was drawn earlier may be stale: have it drawn again, then follow it.
const LINK = "[data-updates] a";
const DATE = "[data-testid=stDateInput]";
const IDLE = "[data-testid=stApp][data-test-script-state=notRunning]";
const CHECK_MS = 50;
const PATIENCE_MS = 60_000;
let waiting = false;

const pause = () => new Promise((resolve) => setTimeout(resolve, CHECK_MS));
const updates = () => document.querySelector("[data-updates]")?.dataset.updates;

// A date field with its calendar open sends nothing unless the focus goes to another element.
function leave(field) {
  const around = field.closest(".stElementContainer");
  around?.setAttribute("tabindex", "-1");
  around?.focus({ preventScroll: true });
}

async function redrawn() {
  const [before, began] = [updates(), performance.now()];
  await pause();
  document.querySelector(".st-key-update-links button")?.click();
  while (updates() === before || !document.querySelector(IDLE)) {
    if (performance.now() - began > PATIENCE_MS) return false;
    await pause();
  }
  return true;
}

async function followAfresh(label) {
  // A date is sent only once its calendar has closed, which the first redrawing can overtake.
  const rounds = document.activeElement.closest(DATE) ? 2 : 1;
  leave(document.activeElement);
  for (let round = 0; round < rounds; round++) if (!(await redrawn())) return;
  // There is none if what was typed has been refused.
  [...document.querySelectorAll(LINK)].find((link) => link.text === label)?.click();
}

// Were a field left now, the link could be replaced between the press and its release.
document.addEventListener("mousedown", (event) => {
  if (event.button === 0 && event.target.closest(LINK)) event.preventDefault();
});

// Before the click reaches pages.js, which would follow the link as it is.
window.addEventListener(
  "click",
  (event) => {
    const link = event.target.closest(LINK);
    const opensElsewhere = link && !link.hasAttribute("download") && (event.ctrlKey || event.metaKey);
    if (!link || !event.isTrusted || opensElsewhere) return;
    event.preventDefault();
    event.stopPropagation();
    if (waiting) return;
    waiting = true;
    followAfresh(link.text).finally(() => (waiting = false));
  },
  true,
);

// Enter sends a typed date, as it does any other field, so that the count on screen follows it.
document.addEventListener("keyup", (event) => {
  if (event.key === "Enter" && event.target.closest(DATE)) leave(event.target);
});
