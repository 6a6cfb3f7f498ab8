// Selection, search, filters, keys and theme. Without this script the page lists every bug in full.
"use strict";

const THEME_KEY = "dangzero-theme";
const COPIED_MS = 1500;

const root = document.documentElement;
const search = document.getElementById("search");
const filters = [...document.querySelectorAll("[data-filter]")];
const groups = [...document.querySelectorAll(".group")];
const bugs = [...document.querySelectorAll(".row")].map((row) => ({
  row,
  article: document.getElementById(row.hash.slice(1)),
  ids: row.dataset.ids.split(" "),
  facets: null,
  text: null,
}));
let selected = null;

// A browser that runs scripts keeps <noscript> as plain text, so a bug costs nothing until shown.
function unpack({ article }) {
  const packed = article.querySelector(":scope > noscript");
  if (packed) article.innerHTML = packed.textContent;
}

function shownBugs() {
  return bugs.filter((bug) => !bug.row.hidden);
}

function select(bug) {
  selected?.row.removeAttribute("aria-current");
  selected?.article.classList.remove("selected");
  selected = bug;
  document.getElementById("no-such-bug").hidden = true;
  if (search) document.getElementById("outside-filter").hidden = !bug?.row.hidden;
  if (!bug) return;
  unpack(bug);
  bug.row.setAttribute("aria-current", "true");
  bug.article.classList.add("selected");
}

function scrollListTo({ row }) {
  const list = row.closest(".groups");
  const outer = list.getBoundingClientRect();
  const inner = row.getBoundingClientRect();
  list.scrollTop += Math.min(inner.top - outer.top, 0) + Math.max(inner.bottom - outer.bottom, 0);
}

function reveal(bug) {
  select(bug);
  const { top } = bug.article.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) bug.article.scrollIntoView();
  scrollListTo(bug);
}

// People paste the id as the page shows it, with a # before it, or with the link's prefix.
function bareId(text) {
  return text.toLowerCase().replace(/^(#|bug-)+/, "");
}

function linkedBug() {
  const id = bareId(location.hash);
  return bugs.find(({ ids }) => ids.includes(id));
}

function followAddress() {
  const bug = linkedBug();
  if (bug) return reveal(bug);
  const id = bareId(location.hash);
  select(id ? null : bugs[0]);
  const notice = document.getElementById("no-such-bug");
  notice.querySelector("code").textContent = id;
  notice.hidden = !id;
}

// The address names the bug on screen, so that a reload or a copy of it shows the same.
function selectInPlace(bug) {
  history.replaceState(null, "", bug?.row.hash ?? location.href.split("#")[0]);
  select(bug);
}

function step(distance) {
  const shown = shownBugs();
  const at = shown.indexOf(selected);
  const bug = shown[at < 0 ? 0 : at + distance];
  if (!bug) return;
  selectInPlace(bug);
  reveal(bug);
  // The list itself may reach below the window.
  bug.row.scrollIntoView({ block: "nearest" });
  bug.row.focus({ preventScroll: true });
}

function valuesFor(bug, filter) {
  bug.facets ??= JSON.parse(bug.row.dataset.facets);
  return bug.facets[filter.dataset.filter];
}

function passing(candidates, chosen) {
  return candidates.filter((bug) => chosen.every((filter) => valuesFor(bug, filter).includes(filter.value)));
}

function searched() {
  const words = search.value.split(/\s+/).map((word) => (/^(#|bug-)+[0-9a-f]+$/i.test(word) ? bareId(word) : word.toLowerCase()));
  return bugs.filter((bug) => {
    bug.text ??= `${bug.row.textContent} ${bug.row.dataset.search}`.toLowerCase();
    return words.every((word) => bug.text.includes(word));
  });
}

// Each choice says how many bugs it would leave, given the search and the other filters.
function recount(filter, candidates) {
  const values = candidates.flatMap((bug) => valuesFor(bug, filter));
  for (const option of [...filter.options].slice(1)) {
    const count = values.filter((value) => value === option.value).length;
    option.text = `${option.value} (${count.toLocaleString("en")})`;
  }
}

function describeForPrint(chosen, count) {
  const terms = chosen.map((filter) => `${filter.dataset.filter} ${filter.value}`);
  if (search.value.trim()) terms.unshift(`search “${search.value.trim()}”`);
  const line = document.getElementById("printed-filter");
  line.textContent = `${count} of ${bugs.length} bugs, filtered by ${terms.join(", ")}`;
  line.hidden = !terms.length;
}

function applyFilters() {
  const found = searched();
  const chosen = filters.filter((filter) => filter.value);
  const shown = new Set(passing(found, chosen));
  for (const bug of bugs) {
    bug.row.hidden = bug.article.classList.toggle("filtered", !shown.has(bug));
  }
  for (const group of groups) {
    group.hidden = !group.querySelector(".row:not([hidden])");
  }
  for (const filter of filters) {
    recount(filter, passing(found, chosen.filter((other) => other !== filter)));
  }
  describeForPrint(chosen, shown.size);
  document.getElementById("shown").textContent = shown.size.toLocaleString("en");
  document.getElementById("no-match").hidden = shown.size > 0;
  if (shown.has(selected)) select(selected);
  else selectInPlace(shownBugs()[0]);
}

function clearFilters() {
  for (const control of [search, ...filters]) control.value = "";
  applyFilters();
}

// Storage is refused in a sandboxed frame, which is how some CI servers show artifacts.
function withStorage(action) {
  try {
    action(localStorage);
  } catch {
    // The theme then lasts for this visit only.
  }
}

function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME_KEY, root.dataset.theme));
}

// Where the clipboard is refused, `source` is selected for the user to copy.
async function copy(control, text, source) {
  control.dataset.label ??= control.textContent;
  try {
    await navigator.clipboard.writeText(text);
    control.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    control.textContent = "Selected";
  }
  setTimeout(() => (control.textContent = control.dataset.label), COPIED_MS);
}

// The browser's own jump to the anchor would move the list away from under the pointer.
function onLinkClick(event, link) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  if (link.matches(".link")) return copy(link, link.href, link.parentNode.querySelector(".id code"));
  select(linkedBug());
  if (selected.row.hidden) clearFilters();
  reveal(selected);
}

function onClick(event) {
  const { target } = event;
  if (target.closest("#theme")) toggleTheme();
  if (target.closest("#clear")) clearFilters();
  if (target.closest(".copy")) {
    const source = target.closest(".command").querySelector("pre");
    copy(target, source.textContent, source);
  }
  if (target.closest("a")) onLinkClick(event, target.closest("a"));
}

function onKeyInSearch({ key }) {
  if (!["Escape", "Enter", "ArrowDown"].includes(key)) return false;
  if (key === "Escape") clearFilters();
  step(0);
  return true;
}

function onKeyInPage({ key, target }) {
  const inList = target.matches(".row");
  if (key === "t") toggleTheme();
  else if (!search) return false;
  else if (key === "/") search.focus();
  else if (key === "j" || (inList && key === "ArrowDown")) step(1);
  else if (key === "k" || (inList && key === "ArrowUp")) step(-1);
  else if (key === "Enter" && inList && target === selected?.row) selected.article.focus();
  else if (key === "Escape") clearFilters();
  else return false;
  return true;
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const handle = event.target === search ? onKeyInSearch : onKeyInPage;
  if (handle(event)) event.preventDefault();
}

withStorage((storage) => (root.dataset.theme = storage.getItem(THEME_KEY) ?? ""));
addEventListener("click", onClick);
addEventListener("keydown", onKey);
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => shownBugs().forEach(unpack));
for (const control of search ? [search, ...filters] : []) {
  control.addEventListener("input", applyFilters);
}
select(bugs[0]); // the page comes with this one showing
followAddress();
// Someone may have typed while the file was being read.
if (search && [search, ...filters].some((control) => control.value)) applyFilters();
