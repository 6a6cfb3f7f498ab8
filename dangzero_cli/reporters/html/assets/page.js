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

function followLink() {
  const bug = bugs.find(({ row }) => row.hash === location.hash);
  if (!bug) return;
  if (bug.row.hidden) clearFilters();
  reveal(bug);
}

function step(distance) {
  const shown = shownBugs();
  const bug = shown[shown.indexOf(selected) + distance];
  if (!bug) return;
  history.replaceState(null, "", bug.row.hash);
  reveal(bug);
  bug.row.focus({ preventScroll: true });
}

function matches(bug, words, chosen) {
  bug.text ??= `${bug.row.textContent} ${bug.row.dataset.search}`.toLowerCase();
  return (
    words.every((word) => bug.text.includes(word)) &&
    chosen.every(({ dataset, value }) => JSON.parse(bug.row.dataset.facets)[dataset.filter].includes(value))
  );
}

function applyFilters() {
  const words = search.value.toLowerCase().split(/\s+/);
  const chosen = filters.filter((filter) => filter.value);
  for (const bug of bugs) {
    bug.row.hidden = bug.article.hidden = !matches(bug, words, chosen);
  }
  for (const group of groups) {
    group.hidden = !group.querySelector(".row:not([hidden])");
  }
  const shown = shownBugs();
  document.getElementById("shown").textContent = shown.length.toLocaleString("en");
  document.getElementById("no-match").hidden = shown.length > 0;
  if (!shown.includes(selected)) select(shown[0]);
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

async function copy(button) {
  const text = button.closest(".command").querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), COPIED_MS);
}

// The browser's own jump to the anchor would move the list away from under the pointer.
function onLinkClick(event, link) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hash !== location.hash) history.pushState(null, "", link.hash);
  followLink();
}

function onClick(event) {
  const { target } = event;
  if (target.closest("#theme")) toggleTheme();
  if (target.closest("#clear")) clearFilters();
  if (target.closest(".copy")) copy(target);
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
  else if (key === "Enter" && inList && target === selected.row) selected.article.focus();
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
addEventListener("hashchange", followLink);
addEventListener("beforeprint", () => shownBugs().forEach(unpack));
for (const control of search ? [search, ...filters] : []) {
  control.addEventListener("input", applyFilters);
}
select(bugs[0]);
// Someone may have typed while the file was being read.
if (search && [search, ...filters].some((control) => control.value)) applyFilters();
followLink();
