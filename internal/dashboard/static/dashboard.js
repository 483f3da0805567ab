// @ts-check
// Keeps the open page current. It asks for the page again and edits only what differs, so the
// scroll position, the focus and what is being typed all stay.
//
// It also holds the token. That is in local storage, which a browser keeps apart for each port, and goes into each request's header.
"use strict";

/** A poll, unlike a stream, does not use up a browser's six connections to one host. */
const pollMs = 600;
const timeoutMs = 5000;
const confirmationMs = 10000;
/** A form whose answer is lost is sent again. The dashboard carries it out once, and repeats the outcome. */
const sendTries = 3;
const sendPauseMs = 1000;
const sendTimeoutMs = 30000;

/** @type {string} */
let etag = "";
/** @type {Date} */
let currentAt = new Date();
/** Counts requests, so that a slow answer cannot replace a later one. */
let latest = 0;
let isSending = false;

/** @returns {string} */
function authorization() {
  return `Bearer ${localStorage.getItem("token")}`;
}

/**
 * @param {string} html
 * @returns {Document}
 */
function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}

/**
 * Replaces the page that a browser gets for a link or a reload, which cannot carry the token. It blocks, so that
 * the page is whole when it has loaded, and the browser can restore its scroll position and set the focus.
 * @returns {void}
 */
function unlock() {
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("Authorization", authorization());
  request.send();
  const page = parse(request.responseText);
  history.replaceState(null, "", request.responseURL + location.hash);
  document.title = page.title;
  document.body.replaceWith(page.body);
}

/**
 * Makes the children of a node those of another. It never moves the node that has the focus, which that would drop.
 * @param {Node} shown
 * @param {Node} next
 * @returns {void}
 */
function editChildren(shown, next) {
  /** @type {(node: Node) => string} */
  const idOf = (node) => (node instanceof Element ? node.id : "");
  let cursor = shown.firstChild;
  for (const wanted of [...next.childNodes]) {
    let match = cursor;
    while (match && idOf(wanted) && idOf(match) !== idOf(wanted)) match = match.nextSibling;
    if (!match || match.nodeName !== wanted.nodeName || idOf(match) !== idOf(wanted)) {
      shown.insertBefore(wanted, cursor);
      continue;
    }
    if (cursor !== match && !match.contains(document.activeElement)) {
      cursor = shown.insertBefore(match, cursor);
    }
    while (cursor && cursor !== match) {
      const gone = cursor;
      cursor = cursor.nextSibling;
      gone.remove();
    }
    edit(match, wanted);
    cursor = match.nextSibling;
  }
  while (cursor) {
    const gone = cursor;
    cursor = cursor.nextSibling;
    gone.remove();
  }
}

/**
 * @param {Node} shown
 * @param {Node} next
 * @returns {void}
 */
function edit(shown, next) {
  if (shown.isEqualNode(next)) return;
  if (!(shown instanceof Element && next instanceof Element)) {
    shown.nodeValue = next.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-keep")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open") continue; // That is the reader's choice.
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
  editChildren(shown, next);
}

/**
 * @param {boolean} offline
 * @returns {void}
 */
function showOffline(offline) {
  document.documentElement.classList.toggle("offline", offline);
  const since = document.getElementById("offline-since");
  if (since && offline) since.textContent = currentAt.toLocaleTimeString();
}

/** @returns {Promise<void>} */
async function refresh() {
  const own = ++latest;
  try {
    const headers = { Authorization: authorization(), "If-None-Match": etag };
    const response = await fetch(location.href, { headers, signal: AbortSignal.timeout(timeoutMs) });
    const html = await response.text();
    if (own !== latest) return;
    if (!response.headers.has("ETag")) throw new Error(html);
    if (response.redirected) history.replaceState(null, "", response.url);
    if (response.status !== 304) {
      const next = parse(html);
      document.title = next.title;
      edit(document.body, next.body);
    }
    etag = response.headers.get("ETag") ?? "";
    currentAt = new Date();
    showOffline(false);
  } catch {
    if (own === latest) showOffline(true);
  }
}

/** @returns {Promise<void>} */
async function poll() {
  if (!document.hidden && !isSending) await refresh();
  setTimeout(poll, pollMs);
}

/**
 * Sends a form, and goes on to the next page or says why not. With no answer, it says that the outcome is unknown.
 * @param {HTMLFormElement} form
 * @returns {Promise<void>}
 */
async function send(form) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
  const unanswered = form.querySelector("template")?.content.cloneNode(true).childNodes ?? [];
  let notice = [...unanswered];
  for (let tries = 0; tries < sendTries; tries++) {
    try {
      const headers = { Authorization: authorization(), "Idempotency-Key": key };
      const response = await fetch(form.action, { method: "POST", headers, body, signal: AbortSignal.timeout(sendTimeoutMs) });
      if (response.redirected) {
        sessionStorage.removeItem(location.pathname);
        location.assign(response.url);
        return;
      }
      const refusal = parse(await response.text()).getElementById("refusal");
      if (refusal) notice = [...refusal.childNodes];
      break;
    } catch {
      await new Promise((resolve) => setTimeout(resolve, sendPauseMs));
    }
  }
  document.getElementById("refusal")?.replaceChildren(...notice);
  isSending = false;
}

const printedToken = new URLSearchParams(location.search).get("token");
if (document.body.id === "locked") unlock();
else if (printedToken) localStorage.setItem("token", printedToken);

// What is left in the address bar can be shared.
const address = new URL(location.href);
address.searchParams.delete("token");
address.searchParams.delete("done");
history.replaceState(null, "", address);

document.addEventListener("input", (event) => {
  const form = event.target instanceof Element ? event.target.closest("form#filter") : null;
  if (!(form instanceof HTMLFormElement)) return;
  const filtered = new URL(location.pathname, location.href);
  for (const [name, value] of new FormData(form)) {
    if (value) filtered.searchParams.set(name, String(value));
  }
  history.replaceState(null, "", filtered);
  refresh();
});

// A reason outlives a look at what the action would do now, and a second click sends nothing.
const reason = document.getElementById("reason");
if (reason instanceof HTMLInputElement) {
  reason.value ||= sessionStorage.getItem(location.pathname) ?? "";
  reason.addEventListener("input", () => sessionStorage.setItem(location.pathname, reason.value));
}
document.addEventListener("submit", (event) => {
  if (!(event.target instanceof HTMLFormElement) || event.target.id !== "confirm") return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  latest++;
  send(event.target);
});
addEventListener("pageshow", () => (isSending = false));
setTimeout(() => document.querySelector("#confirmation p")?.classList.add("unseen"), confirmationMs);

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "/" && search && !isTyping) {
    event.preventDefault();
    search.focus();
  }
});

document.addEventListener("visibilitychange", () => document.hidden || refresh());
setTimeout(poll, pollMs);
