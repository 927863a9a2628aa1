// The parts of the page that are read from Redis: unknown outcomes, usage and events.
import { api } from './api.js';
import { aside, bar, button, byId, h, muted, patch, table } from './dom.js';
import { count, moment, visible } from './format.js';

const EVENTS = 10;
const PLACES = 5;
const UNKNOWN = 20;
const PARTIAL = 'Redis is away or behind, so this may be only what this replica has seen.';

/** The ids before which each page of events begins, down to the page in view. */
export const eventPages = [];

export async function showUnknown({ upstreams }) {
  const names = Object.keys(upstreams).filter((name) => upstreams[name]['unknown-outcomes'] > 0);
  const lists = await Promise.allSettled(names.map((name) => api('GET', ['upstreams', name, 'unknown-outcomes'], { query: { limit: UNKNOWN } })));
  const calls = lists.flatMap(({ value }, index) => (value?.['unknown-outcomes'] ?? []).map((call) => ({ ...call, name: names[index] })));
  const failure = lists.find(({ reason }) => reason)?.reason;
  const total = names.reduce((sum, name) => sum + upstreams[name]['unknown-outcomes'], 0);
  byId('unknown').hidden = calls.length === 0 && !failure;
  patch(byId('unknown-body'),
    calls.length > 0 && table([
      ['Key', ({ key }) => h('code', null, visible(key)), 'wide'],
      ['Upstream', ({ name }) => name, 'tight'],
      ['Route', ({ route }) => route],
      ['Caller', ({ caller }) => caller ?? '–'],
      ['Sent', (call) => time(call['sent-at']), 'tight'],
      ['Call id', (call) => h('code', null, call['call-id'])],
      ['', ({ name, id, key }) => button('Resolve…', 'resolve', { name, id, key }), 'number'],
    ], calls.slice(0, UNKNOWN)),
    total > UNKNOWN && aside(muted(`The first ${UNKNOWN} of ${count(total)}. The admin API lists them all.`)),
    failure && aside(muted(failure.message)));
}

export async function showUsage({ time: now }) {
  const usage = await api('GET', ['usage'], { query: { from: now.slice(0, 10), top: PLACES } });
  const upstreams = usage.distinct.map((distinct) => {
    const rows = usage.counts.filter(({ upstream }) => upstream === distinct.upstream);
    return { ...distinct, sum: (column) => count(rows.reduce((sum, row) => sum + row[column], 0)) };
  });
  const about = (column) => (row) => (row[column] > 0 ? `≈ ${count(row[column])}` : '–');
  patch(byId('usage-body'),
    usage.partial && aside(muted(PARTIAL)),
    upstreams.length === 0 ? aside(muted('No calls yet.')) : [
      table([
        ['Upstream', ({ upstream }) => upstream, 'wide'],
        ['Calls', ({ sum }) => sum('calls'), 'number'],
        ['Sent', ({ sum }) => sum('sent'), 'number'],
        ['Refused', ({ sum }) => sum('refused'), 'number'],
        ['Cache hits', ({ sum }) => sum('cache-hits'), 'number'],
        ['Limit keys', about('per-values'), 'number'],
        ['Cache keys', about('cache-keys'), 'number'],
      ], upstreams),
      h('div', { class: 'ranking' },
        ranking('Callers', usage.callers.filter(({ caller }) => caller), 'calls', ({ caller }) => caller),
        ranking('Routes', usage.routes, 'calls', ({ route }) => route),
        ranking('Hot cache entries', usage.entries, 'hits', ({ entry, route }) => [h('code', null, entry.slice(0, 8)), ` ${route}`])),
    ]);
}

export async function showEvents() {
  const { events, next, partial } = await api('GET', ['events'], { query: { limit: EVENTS, before: eventPages.at(-1) ?? '' } });
  patch(byId('events-pager'),
    button('Newer', 'newerEvents', {}, { disabled: eventPages.length === 0 }),
    button('Older', 'olderEvents', { next }, { disabled: !next }));
  patch(byId('events-body'),
    partial && aside(muted(PARTIAL)),
    events.length === 0 ? aside(muted('Nothing has happened yet.')) : table([
      ['Time', (event) => time(event.time), 'tight'],
      ['Kind', ({ kind }) => kind, 'tight'],
      ['What happened', ({ upstream, text, replica }) => [upstream && [h('b', null, upstream), ': '], text, ' ', muted(replica)], 'wide'],
    ], events));
}

const time = (iso) => h('time', { datetime: iso, title: iso }, moment(iso));

function ranking(title, rows, score, name) {
  return rows.length > 0 && h('div', null, h('h3', null, title), h('ul', null, rows.map((row) => h('li', null,
    h('div', { class: 'spread' }, h('span', null, name(row), ' ', muted(row.upstream)), h('span', { class: 'number' }, count(row[score]))),
    bar(row[score] / rows[0][score])))));
}
