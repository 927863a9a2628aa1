// The chosen upstream: its state, its callers' shares, its charts and its buttons.
import { linkTo } from './address.js';
import { Charts } from './chart.js';
import { byId, h, onAction, patch } from './dom.js';
import { count, duration, moment, percent, plural } from './format.js';
import { canAct } from './operator.js';
import { pause, purge, resume } from './upstream-actions.js';
import { upstreamCharts } from './upstream-charts.js';
import { bar, button, facts, muted, table } from './widgets.js';

const charts = new Charts(byId('charts'));
let latest;

for (const [action, handler] of Object.entries({ pause, resume, purge })) {
  onAction(byId('upstream'), action, (name) => handler(name, latest));
}

export function showUpstream(overview, name, timeline) {
  latest = overview;
  byId('upstream').hidden = name === undefined;
  if (name === undefined) return;
  const upstream = overview.upstreams[name];
  const action = (text, verb, possible) => button(text, verb, name, { disabled: !possible || !canAct(), 'data-key': `${verb} ${name}` });
  patch(byId('upstream-head'),
    h('h2', { id: 'upstream-name' }, name),
    h('a', { href: linkTo({ view: 'events', upstream: name }) }, 'Its events'),
    h('div', { class: 'actions' },
      action('Pause…', 'pause', true),
      action('Resume…', 'resume', upstream.pause || upstream['paused-keys'] > 0),
      upstream.cached && action('Purge…', 'purge', true)));
  patch(byId('upstream-facts'), state(name, upstream));
  patch(byId('callers'), upstream.recent.callers.length > 0 && callers(upstream.recent));
  charts.draw(timeline.times(), upstreamCharts(timeline, name, upstream));
}

function state(name, upstream) {
  const { pause: paused, concurrency, oauth, connection, deferred } = upstream;
  const list = (view, text) => h('a', { href: linkTo({ view, upstream: name }) }, text);
  return facts([
    paused && ['Paused for another', duration(paused['remaining-ms'])],
    upstream['paused-keys'] > 0 && ['Paused routes or values', count(upstream['paused-keys'])],
    upstream['limits-of'] !== name && ['Shares the limits of', upstream['limits-of']],
    ['Breaker', upstream.breaker ?? 'off'],
    ['Awaiting an answer', count(upstream.unanswered)],
    concurrency && ['In flight', `${count(concurrency['in-flight'])} of ${count(concurrency.limit)}`],
    upstream.keyed && ['Unknown outcomes', list('unknown', `${count(upstream['unknown-outcomes'])} for an operator, ${count(upstream.reconciling)} being asked about`)],
    deferred && ['Deferred', list('deferred', plural(deferred.waiting, 'call'))],
    oauth && ['OAuth token', token(oauth)],
    connection?.['certificate-expires'] && ['Client certificate ends', moment(connection['certificate-expires'])],
    connection?.protocol && ['Connection', [connection.protocol, connection.proxy && ` through ${connection.proxy}`]],
  ]);
}

function token({ error, 'remaining-ms': remaining }) {
  if (remaining > 0) return `good for ${duration(remaining)}${error ? ', renewal fails' : ''}`;
  return error ? 'cannot be had' : 'none until the next call';
}

function callers({ seconds, sent, callers: rows }) {
  const share = (row) => (sent > 0 ? row.sent / sent : 0);
  const refusals = ({ refused }) => Object.entries(refused).map(([cause, calls]) => h('div', null, count(calls), ' ', muted(cause)));
  return table([
    [`Caller, last ${seconds} s`, ({ caller }) => caller ?? muted('anonymous, or Sluice itself'), 'wide'],
    ['Calls', ({ calls }) => count(calls), 'number'],
    ['Sent', (row) => count(row.sent), 'number'],
    ['Share of those sent', (row) => h('div', { class: 'share' }, h('span', null, percent(share(row))), bar(share(row)))],
    ['No answer', ({ unanswered }) => count(unanswered), 'number'],
    ['Refused', (row) => (Object.keys(row.refused).length > 0 ? refusals(row) : '0')],
  ], rows.toSorted((a, b) => b.sent - a.sent));
}
