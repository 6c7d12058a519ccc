// Keeps the page current: fetches its sections again, and swaps those that changed.
const ROUND_MS = 30_000;
const state = document.getElementById("state");
const sections = () => [...document.querySelectorAll("main > section")];
const drawn = new Map(sections().map((each) => [each.id, each.outerHTML]));
let readAt = new Date(), round = 0, updating = false;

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

async function read(id) {
  const url = new URL(location.href);
  url.searchParams.set("only", id);
  const response = await fetch(url);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById(id);
  if (drawn.get(id) !== fresh.outerHTML) swap(fresh);
}

// One section at a time, so that the daemon can answer others in between.
async function update(wanted) {
  if (updating) return;
  updating = true;
  try {
    for (const each of sections().filter(wanted)) await read(each.id);
    state.textContent = "";
    readAt = new Date();
  } catch {
    const time = readAt.toLocaleTimeString([], { timeStyle: "short" });
    state.textContent = `No answer from TokenOps, so these figures are from ${time}. ` +
      "Run “tokenops dashboard” to open the page again.";
  }
  updating = false;
}

const busy = (section) => section.hasAttribute("aria-busy");
const due = (section) => busy(section) || round % section.dataset.rounds === 0;
update(busy);
setInterval(() => { round += 1; if (!document.hidden) update(due); }, ROUND_MS);
document.addEventListener("visibilitychange", () => document.hidden || update(() => true));
// A server that was started for this page runs for as long as this connection lasts.
if ("hold" in document.currentScript.dataset) new EventSource("/dashboard/hold");
