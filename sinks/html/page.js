// Keeps the page current: fetches it again, and swaps the sections that changed.
const EVERY_MS = 30_000, BUSY_MS = 500, SLOW_MS = 20_000;
const state = document.getElementById("state");
const sections = (page) => [...page.querySelectorAll("main > section")];
const drawn = new Map(sections(document).map((each) => [each.id, each.outerHTML]));
let timer, readAt = new Date(), behind = false;

// What was open, scrolled or focused stays so.
function swap(fresh) {
  const old = document.getElementById(fresh.id), focused = document.activeElement;
  const stops = (section) => [...section.querySelectorAll("summary, button, .scroll")];
  const before = stops(old).map((each) => [each, each.scrollLeft, each.scrollTop]);
  drawn.set(fresh.id, fresh.outerHTML);
  old.replaceWith(fresh);
  stops(fresh).forEach((each, at) => {
    const [was, left, top] = before[at] ?? [];
    if (!was || was.id !== each.id) return;
    if (was.parentElement.open) each.parentElement.open = true;
    each.scrollTo(left, top);
    if (was === focused) each.focus({ preventScroll: true });
  });
}

async function update() {
  let wait = EVERY_MS;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(SLOW_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const fresh of sections(page)) {
      if (fresh.hasAttribute("aria-busy")) wait = BUSY_MS;
      else if (drawn.get(fresh.id) !== fresh.outerHTML) swap(fresh);
    }
    if (behind) state.textContent = "";
    [readAt, behind] = [new Date(), false];
  } catch {
    const time = readAt.toLocaleTimeString([], { timeStyle: "short" });
    state.textContent = `No answer from TokenOps, so these figures are from ${time}. ` +
      "Run “tokenops dashboard” to open the page again.";
    behind = true;
  }
  later(wait);
}

function later(wait) {
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || update(), wait);
}

document.addEventListener("visibilitychange", () => later(0));
later(document.querySelector("[aria-busy]") ? BUSY_MS : EVERY_MS);
// A server that was started for this page runs for as long as this connection lasts.
if ("hold" in document.currentScript.dataset) new EventSource("/dashboard/hold");
