// A download is made from what the fields hold when it is asked for. Streamlit sends a field only
// when it is left, so a link that was drawn earlier may be stale: have it drawn again, then follow it.
const LINK = "[data-updates] a";
const IDLE = "[data-testid=stApp][data-test-script-state=notRunning]";
const CHECK_MS = 50;
const PATIENCE_MS = 60_000;
let waiting = false;

const pause = () => new Promise((resolve) => setTimeout(resolve, CHECK_MS));
const updates = () => document.querySelector("[data-updates]")?.dataset.updates;

async function followAfresh(label) {
  const [before, began] = [updates(), performance.now()];
  document.activeElement.blur();
  await pause();
  document.querySelector(".st-key-update-links button")?.click();
  while (updates() === before || !document.querySelector(IDLE)) {
    if (performance.now() - began > PATIENCE_MS) return;
    await pause();
  }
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
  if (event.key === "Enter" && event.target.closest("[data-testid=stDateInput]")) event.target.blur();
});
