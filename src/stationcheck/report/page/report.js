'use strict';
const filters = document.getElementById('filters');
const clauses = [...document.querySelectorAll('.clause')];
const tiles = [...document.querySelectorAll('.tile')];
const targetOf = (hash) => document.getElementById(decodeURIComponent(hash.slice(1)));

// Exchanges are left out: every one of them holds the same few words.
const searchable = new Map(clauses.map((clause) => {
  const parts = clause.querySelectorAll(':scope > p, summary:not(.extra *), .case > ul, dd:not(:last-child, .extra *)');
  return [clause, [...parts].map((part) => part.textContent).join(' ').toLowerCase()];
}));

function applyFilters() {
  const { text, verdict, level } = filters.elements;
  const words = text.value.toLowerCase().split(/\s+/);
  for (const clause of clauses) {
    clause.hidden = !['', clause.dataset.verdict, clause.dataset.label].includes(verdict.value)
      || !['', clause.dataset.level].includes(level.value)
      || !words.every((word) => searchable.get(clause).includes(word));
  }
  for (const tile of tiles) tile.classList.toggle('filtered', targetOf(tile.hash).hidden);
  const shown = clauses.filter((clause) => !clause.hidden).length;
  document.getElementById('shown').value = `${shown} of ${clauses.length} clauses`;
}

function reveal(hash) {
  const clause = hash && targetOf(hash)?.closest('.clause, .vector');
  if (!clause) return;
  if (clause.hidden) {
    filters.reset();
    applyFilters();
  }
  clause.open = true;
  clause.scrollIntoView();
  clause.querySelector('summary').focus({ preventScroll: true });
}

// The page holds each set of exchanges once. A case that shares one gets a copy when it is opened.
function fillIn(details) {
  for (const link of details.querySelectorAll(':scope > .same-evidence, .case[open] > .same-evidence')) {
    const copy = targetOf(link.hash).cloneNode(true);
    copy.removeAttribute('id');
    link.replaceWith(copy);
  }
  for (const mark of details.querySelectorAll('pre > mark')) {
    mark.parentElement.scrollTop = Math.max(mark.offsetTop - 120, 0);
  }
}

// The map is one stop for Tab, and the arrow keys move within it.
function moveInMap(event) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  const next = tiles[tiles.indexOf(event.target) + step];
  if (!next) return;
  event.preventDefault();
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

function setUpTheme(button) {
  const show = (isDark) => button.setAttribute('aria-pressed', isDark);
  show(matchMedia('(prefers-color-scheme: dark)').matches);
  button.hidden = false;
  button.addEventListener('click', () => {
    const isDark = button.getAttribute('aria-pressed') !== 'true';
    document.documentElement.dataset.theme = isDark ? 'dark' : 'light';
    show(isDark);
  });
}

filters.hidden = false;
filters.addEventListener('input', applyFilters);
filters.addEventListener('submit', (event) => event.preventDefault());
tiles.forEach((tile, index) => { tile.tabIndex = index ? -1 : 0; });
document.getElementById('map').addEventListener('keydown', moveInMap);
document.addEventListener('toggle', ({ target }) => {
  if (target.open && target.matches('.clause, .vector, .case') && target.closest('.clause, .vector').open) fillIn(target);
}, true);
document.addEventListener('click', ({ target }) => {
  const hash = target.closest('a')?.hash;
  if (hash && hash === location.hash) reveal(hash); // no hashchange will follow
});
addEventListener('hashchange', () => reveal(location.hash));
setUpTheme(document.getElementById('theme'));
applyFilters();
reveal(location.hash);
