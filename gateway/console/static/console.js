// Live updates and shortcuts. Every page works without this file.
"use strict";

const main = document.querySelector("main");
const live = document.getElementById("live");
const refreshEvery = 2000;

// A form's id property is its field of that name, if it has one.
const idOf = (node) => node.getAttribute?.("id");

// morph makes node like fresh and keeps what has not changed, and with it the focus, the ticks and the selection.
function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (fresh.data.startsWith(node.data)) node.appendData(fresh.data.slice(node.length));
    else node.data = fresh.data;
    return;
  }
  if (node.hasAttribute("data-still") || node.isEqualNode(fresh)) return;
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);

  const wanted = new Set([...fresh.children].map(idOf));
  for (const child of [...node.children]) if (idOf(child) && !wanted.has(idOf(child))) child.remove();
  const byId = new Map([...node.children].filter(idOf).map((child) => [idOf(child), child]));
  let next = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = idOf(child) ? byId.get(idOf(child)) : next && !idOf(next) && next.nodeName === child.nodeName && next;
    if (!match) {
      node.insertBefore(child, next);
      continue;
    }
    // Moving an element would take the focus from it, so the space before it goes instead.
    while (next && next !== match && !idOf(next)) next = removed(next);
    if (match === next) next = next.nextSibling;
    else node.insertBefore(match, next);
    morph(match, child);
  }
  while (next) next = removed(next);
}

function removed(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// followingLog keeps the log at its end, unless the reader has scrolled up.
function followingLog(change) {
  const before = document.getElementById("log");
  const atEnd = !before || before.scrollHeight - before.scrollTop - before.clientHeight < 30;
  change();
  if (atEnd) document.getElementById("log")?.scrollTo(0, 1e9);
}

let paused = false;

function show(text, tone) {
  live.textContent = text;
  live.className = tone;
}

async function refresh() {
  if (!paused && !document.hidden) {
    try {
      const reply = await fetch(location.href, { signal: AbortSignal.timeout(10000) });
      // The login has ended, or the request is gone: the page that says so is not live.
      if (reply.status === 401 || reply.status === 404) return location.reload();
      if (!reply.ok) throw new Error(reply.statusText);
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
      if (!paused) {
        followingLog(() => morph(main, fresh));
        show("Live", "success");
      }
    } catch {
      show("No answer: this page is stale", "failure");
    }
  }
  setTimeout(refresh, refreshEvery);
}

if (live && main.hasAttribute("data-live")) {
  live.hidden = false;
  show("Live", "success");
  live.addEventListener("click", () => ((paused = !paused) ? show("Paused", "warning") : show("Live", "success")));
  document.getElementById("log")?.scrollTo(0, 1e9);
  setTimeout(refresh, refreshEvery);
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "all") for (const box of document.getElementsByName("id")) box.checked = target.checked;
});

document.getElementById("back")?.addEventListener("click", (event) => {
  if (history.length > 1) {
    event.preventDefault();
    history.back();
  }
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input:not([type=checkbox], [type=radio])")) return;
  const row = document.activeElement.closest("tbody tr");
  if (event.key === "/") {
    event.preventDefault();
    const search = document.getElementById("search");
    if (search) search.select();
    else location.assign("/requests#search");
  } else if (event.key === "j" || event.key === "k") {
    const rows = [...main.querySelectorAll("tbody tr:has(a)")];
    rows[rows.indexOf(row) + (event.key === "j" ? 1 : -1)]?.querySelector("a").focus();
  } else if (event.key === "x") {
    row?.querySelector("[type=checkbox]")?.click();
  }
});
