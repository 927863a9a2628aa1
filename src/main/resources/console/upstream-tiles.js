import { linkTo } from './address.js';
import { byId, h, patch } from './dom.js';
import { count, percent, words } from './format.js';
import { bar, facts, muted, pill } from './widgets.js';

const SEVERITIES = ['critical', 'warning', 'ok'];
const tiles = byId('upstreams');

/** Names by their health, and within that in the policy's order. */
export function worstFirst(upstreams) {
  const rank = (name) => SEVERITIES.indexOf(upstreams[name].health.severity);
  return Object.keys(upstreams).sort((a, b) => rank(a) - rank(b));
}

export function showTiles(upstreams, chosen) {
  const names = worstFirst(upstreams);
  const shown = [...tiles.children].map(({ dataset }) => dataset.key);
  // Tiles keep their places while someone is about to choose one.
  const held = tiles.querySelector(':focus-visible') || (matchMedia('(hover: hover)').matches && tiles.matches(':hover'));
  const order = held ? [...new Set([...shown, ...names])].filter((name) => names.includes(name)) : names;
  patch(tiles, order.map((name) => tile(name, upstreams[name], name === chosen)));
}

function tile(name, { health, tightest, limits, recent, waiting }, chosen) {
  const rate = (calls) => (recent.seconds > 0 ? count(calls / recent.seconds) : '–');
  const unknown = limits.some(({ used }) => used === null);
  const bound = tightest?.label ?? (unknown ? 'use of its limits unknown' : 'no rate limit');
  return h('a', { class: 'card tile', href: linkTo({ section: 'upstream', upstream: name }), 'aria-current': String(chosen), 'data-key': name },
    h('div', { class: 'spread' }, h('h2', null, name), pill(health.severity, words(health.code))),
    h('div', { class: 'spread' }, muted(bound), tightest && h('b', { class: 'number' }, percent(tightest.part))),
    bar(tightest?.part ?? 0),
    facts([['Calls/s', rate(recent.calls)], ['Failed/s', rate(recent.failed)], ['Refused/s', rate(recent.refused)], ['Waiting', count(waiting)]]));
}
