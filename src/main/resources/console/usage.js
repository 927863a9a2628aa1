import { read, reason, request } from './api.js';
import { tell } from './dialog.js';
import { byId, fieldsOf, h, onAction, onFilter, patch } from './dom.js';
import { count, sum } from './format.js';
import { Loader } from './loader.js';
import { aside, muted, notice, option, table } from './widgets.js';

const DAY = 86_400_000;
const REFRESH_EVERY = 15_000;
const GROUPINGS = { upstream: ['upstream'], caller: ['upstream', 'caller'], route: ['upstream', 'route'], day: ['day'] };
const HEADINGS = { day: 'Day', upstream: 'Upstream', caller: 'Caller', route: 'Route' };
const COUNTS = { calls: 'Calls', sent: 'Sent', refused: 'Refused or no answer', 'partner-errors': 'Partner’s 5xx', 'cache-hits': 'Cache hits' };
const form = byId('usage-filter');
let overview;

function query() {
  const { from, to, upstream } = fieldsOf(form);
  return { from, to, upstream };
}

/** Why counts may be missing, if they may. */
function gap(partial) {
  if (partial) return 'Redis cannot be read or written, so counts are missing.';
  const absent = overview.replicas.filter(({ state }) => state === 'absent').map(({ id }) => id);
  return absent.length > 0 && `The latest counts of ${absent.join(', ')} may be missing: it has crashed or lost Redis.`;
}

const loader = new Loader(byId('usage-body'), async () => {
  const names = GROUPINGS[form.elements.grouping.value];
  const usage = await read(['usage'], { ...query(), top: 10 });
  const missing = gap(usage.partial);
  const distinct = usage.distinct.filter((row) => row['per-values'] + row['cache-keys'] > 0).reverse();
  return [
    missing && notice('warning', `Partial. ${missing}`),
    usage.counts.length === 0 ? aside(muted('No calls are counted in this period.')) : counts(usage, names),
    names[0] === 'day' && distinct.length > 0 && table([
      ['Day', ({ day }) => day, 'wide'],
      ['Upstream', ({ upstream }) => upstream],
      ['Distinct per values', (row) => `≈ ${count(row['per-values'])}`, 'number'],
      ['Distinct cache keys', (row) => `≈ ${count(row['cache-keys'])}`, 'number'],
    ], distinct),
    usage.entries.length > 0 && table([
      ['Hottest cache entries', ({ entry, route }) => [h('code', null, entry.slice(0, 8)), ` ${route}`], 'wide'],
      ['Upstream', ({ upstream }) => upstream],
      ['Hits', ({ hits }) => count(hits), 'number'],
    ], usage.entries),
  ];
});

function counts({ counts: rows, totals }, names) {
  const groups = [...Map.groupBy(rows, (row) => JSON.stringify(names.map((name) => row[name]))).values()].map((group) =>
    ({ ...group[0], ...Object.fromEntries(Object.keys(COUNTS).map((column) => [column, sum(group.map((row) => row[column]))])) }));
  groups.sort(names[0] === 'day' ? (a, b) => b.day.localeCompare(a.day) : (a, b) => b.calls - a.calls);
  const total = { ...totals, ...Object.fromEntries(names.map((name, index) => [name, index === 0 ? h('b', null, 'Total') : ''])) };
  return table([
    ...names.map((name) => [HEADINGS[name], (row) => row[name] ?? muted('anonymous, or Sluice itself'), 'wide']),
    ...Object.entries(COUNTS).map(([column, heading]) => [heading, (row) => count(row[column]), 'number']),
  ], [...groups, total]);
}

/** A period is its first and last day, counted back from the server's today. */
function applyPeriod() {
  const { period, from, to } = form.elements;
  if (!period.value) return;
  [from.value, to.value] = period.value.split(' ').map((daysAgo) => new Date(Date.parse(overview.time) - daysAgo * DAY).toISOString().slice(0, 10));
}

// A plain link would save a refusal as the file, and could not tell that the file is partial.
async function download() {
  const { from, to, upstream } = query();
  const response = await request('GET', ['usage'], { query: { from, to, upstream, format: 'csv' } });
  const missing = gap(response.headers.get('Sluice-Partial') === 'true');
  const name = `${['sluice-usage', upstream, from, to, missing && 'partial'].filter(Boolean).join('_')}.csv`;
  const url = URL.createObjectURL(await response.blob());
  h('a', { href: url, download: name }).click();
  URL.revokeObjectURL(url);
  if (missing) tell({ tone: 'warning', title: 'The file is partial', body: [missing, `It is saved as ${name}.`] });
}

form.elements.period.addEventListener('change', applyPeriod);
for (const day of [form.elements.from, form.elements.to]) day.addEventListener('change', () => { form.elements.period.value = ''; });
onFilter(form, () => loader.reload());
onAction(byId('usage'), 'download', () =>
  download().catch((failure) => tell({ tone: 'critical', title: 'No file was saved', body: [reason(failure)] })));

export const usageView = {
  open(latest) {
    overview = latest;
    patch(form.elements.upstream, option('', 'All'), Object.keys(overview.upstreams).map((name) => option(name)));
    applyPeriod();
    loader.reload();
  },
  update(latest) {
    const newDay = latest.time.slice(0, 10) !== overview.time.slice(0, 10);
    overview = latest;
    if (newDay) applyPeriod();
    // A longer period costs Redis many commands, so it is read only when asked for.
    if (form.elements.period.value === '0 0') loader.refreshAfter(REFRESH_EVERY);
  },
};
