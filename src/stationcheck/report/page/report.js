'use strict';
const filters = document.getElementById('filters');
const clauses = [...document.querySelectorAll('.clause')];
const vectors = [...document.querySelectorAll('.vector')];
const tiles = [...document.querySelectorAll('.tile')];
const FILTERS = ['text', 'verdict', 'level'];
const FEW = 6;

// The address is #PLACE?FILTERS, since a file's own query cannot be changed without loading it.
const placeIn = (hash) => hash.slice(1).split('?')[0];
const targetOf = (hash) => document.getElementById(placeIn(hash));

function address(place) {
  const set = FILTERS.map((name) => [name, filters.elements[name].value]).filter(([, value]) => value);
  return `#${place}${set.length ? `?${new URLSearchParams(set)}` : ''}`;
}

// Exchanges and steps are left out: every one of them holds the same few words.
const searchable = new Map([...clauses, ...vectors].map((entry) => {
  const parts = entry.querySelectorAll(':scope > p, summary:not(.extra *), .case > ul, .official code:not(.case *), dd:not(.plain, .extra *)');
  const cases = [...entry.querySelectorAll('[data-case]')].map((each) => each.dataset.case);
  return [entry, [...[...parts].map((part) => part.textContent), ...cases].join(' ').toLowerCase()];
}));
const searchWords = () => filters.elements.text.value.toLowerCase().split(/\s+/).filter(Boolean);

function applyFilters() {
  const { verdict, level } = filters.elements;
  const words = searchWords();
  for (const entry of [...clauses, ...vectors]) {
    entry.hidden = !['', entry.dataset.verdict, entry.dataset.label].includes(verdict.value)
      || !['', entry.dataset.level].includes(level.value)
      || !words.every((word) => searchable.get(entry).includes(word));
  }
  for (const tile of tiles) tile.classList.toggle('filtered', targetOf(tile.hash).hidden);
  const [own, official] = [clauses, vectors].map((all) => all.filter((each) => !each.hidden).length);
  const more = words.length && official ? `, ${official} of ${vectors.length} official vectors` : '';
  document.getElementById('shown').value = `${own} of ${clauses.length} clauses${more}`;
}

// The cases that the search names, or else the clauses and vectors that it has left.
function found() {
  const words = searchWords();
  const left = [...clauses, ...vectors].filter((entry) => words.length && !entry.hidden);
  const named = (text) => words.every((word) => text.toLowerCase().includes(word));
  const cases = left.flatMap((entry) => [...entry.querySelectorAll('[data-case]')]);
  const kinds = [left.filter((entry) => named(entry.id)), cases.filter((each) => named(each.dataset.case))];
  return kinds.find((kind) => kind.length) ?? left;
}

function openUp(element) {
  for (let each = element.closest('details'); each; each = each.parentElement.closest('details')) each.open = true;
}

function reveal(target) {
  const entry = target?.closest('.clause, .vector');
  if (!entry) return;
  if (entry.hidden) {
    filters.reset();
    applyFilters();
  }
  openUp(target);
  target.scrollIntoView();
  target.querySelector('summary, a')?.focus({ preventScroll: true });
}

function goTo(target) {
  reveal(target);
  if (address(target.id) !== location.hash) history.pushState(null, '', address(target.id));
}

function follow() {
  const set = new URLSearchParams(location.hash.split('?')[1]);
  for (const name of FILTERS) filters.elements[name].value = set.get(name) ?? '';
  applyFilters();
  reveal(targetOf(location.hash));
}

async function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  // A page that is not served securely has no clipboard, and the selection must do.
  const isCopied = await navigator.clipboard?.writeText(command.textContent).then(() => true, () => false);
  button.textContent = isCopied ? 'Copied' : 'Selected';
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
filters.addEventListener('input', () => {
  applyFilters();
  const hits = found();
  if (hits.length <= FEW) hits.forEach(openUp);
  const place = targetOf(location.hash)?.closest('[hidden]') ? '' : placeIn(location.hash);
  history.replaceState(null, '', address(place));
});
filters.addEventListener('submit', (event) => {
  event.preventDefault();
  found().slice(0, 1).forEach(goTo);
});
tiles.forEach((tile, index) => { tile.tabIndex = index ? -1 : 0; });
document.querySelectorAll('.copy').forEach((button) => { button.hidden = false; });
document.getElementById('map').addEventListener('keydown', moveInMap);
document.addEventListener('toggle', ({ target }) => {
  if (target.open && target.matches('.clause, .vector, .case') && target.closest('.clause, .vector').open) fillIn(target);
}, true);
document.addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="#"]');
  const details = event.target.closest('summary')?.parentElement;
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (event.target.matches('.copy')) {
    copy(event.target);
  } else if (link && targetOf(link.hash)?.closest('.clause, .vector')) {
    event.preventDefault();
    goTo(targetOf(link.hash));
  } else if (link) {
    link.hash = address(placeIn(link.hash));
    targetOf(link.hash).focus();
    targetOf(link.hash).scrollIntoView();
  } else if (details?.id) {
    const place = details.open ? details.parentElement.closest('details')?.id : details.id;
    history.replaceState(null, '', address(place ?? ''));
  }
});
addEventListener('hashchange', follow);
setUpTheme(document.getElementById('theme'));
follow();
