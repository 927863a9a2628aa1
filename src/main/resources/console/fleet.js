import { api } from './api.js';
import { Charts } from './chart.js';
import { confirmFirst } from './dialog.js';
import { byId, h, onAction, patch } from './dom.js';
import { bytes, count, duration, moment, percent } from './format.js';
import { canAct } from './operator.js';
import { aside, button, muted, pill, table } from './widgets.js';

const SEATS = { present: 'ok', absent: 'critical', unrestored: 'warning' };
const charts = new Charts(byId('redis-chart'));

onAction(byId('replicas'), 'free-seat', (id) => confirmFirst({
  title: `Free the seat of ${id}?`,
  body: [
    'Its share of every limit goes to the other replicas.',
    'Do this only if its process has ended. A replica that is merely cut off from Redis goes on using its share, and the partner would then see more than its limit.',
  ],
  verb: 'Free the seat',
  async act() {
    await api('DELETE', ['replicas', id]);
    return { title: `The seat of ${id} is free`, body: ['The other replicas now have its share.'] };
  },
}));

export function showReplicas({ replicas, mode, redis, tls }) {
  const seat = ({ state }) => {
    if (mode === 'single-node') return pill('ok', 'alone');
    // Without Redis, the seats are only what this replica last heard.
    return redis.state.reachable && redis.state.breaker === 'closed' ? pill(SEATS[state] ?? 'note', state ?? 'none') : pill('note', 'unknown');
  };
  const errors = Map.groupBy(replicas.filter((replica) => replica['policy-error']), (replica) => replica['policy-error']);
  patch(byId('replicas-body'),
    table([
      ['Replica', ({ id, self }) => [id, self && muted(' (this one)')], 'wide'],
      ['Seat', seat],
      ['Share', ({ share }) => (share == null ? '–' : percent(share)), 'number'],
      ['Policy', (replica) => (replica.reporting ? h('code', null, replica['policy-hash'].slice(0, 12)) : muted('no report')), 'tight'],
      ['', ({ id, state, reporting }) => state === 'absent' && !reporting && button('Free seat…', 'free-seat', id, { disabled: !canAct() }), 'number'],
    ], replicas, ({ id }) => id),
    tls && aside(muted(`The certificate that callers see ends ${moment(tls['certificate-expires'])}.`)),
    [...errors].map(([error, where]) => aside(
      h('p', { class: 'critical-text' }, `The last policy file was rejected on ${where.map(({ id }) => id).join(', ')}:`),
      h('pre', null, error))));
}

export function showRedis({ redis }, timeline) {
  if (!redis) {
    patch(byId('redis-body'), aside(muted('None: this is single-node mode. Limits, usage and events are kept in memory until the process ends, as are payment records without SLUICE_RECORDS_URL.')));
    charts.draw([], []);
    return;
  }
  const servers = [{ role: 'State', ...redis.state }, { role: 'Cache', ...redis.cache }];
  const known = (key, format) => (server) => (server.reachable && server[key] != null ? format(server[key], server) : '–');
  const memory = (used, server) => [bytes(used), server['maxmemory-bytes'] > 0 && muted(` of ${bytes(server['maxmemory-bytes'])}`)];
  const notes = new Set(servers.flatMap((server) => [server.error, ...(server.warnings ?? [])]).filter(Boolean));
  patch(byId('redis-body'),
    table([
      ['Holds', (server) => [server.role, server['same-as-state'] && muted(' (same server)')], 'wide'],
      ['Health', health],
      ['Latency', known('latency-ms', duration), 'number'],
      ['Memory', known('memory-bytes', memory), 'number'],
      ['Evictions', known('evictions', count), 'number'],
    ], servers),
    notes.size > 0 && aside([...notes].map((note) => muted(note))));
  const line = (label, hue) =>
    ({ label, hue, format: (millis) => (millis > 0 ? duration(millis) : '–'), values: timeline.values(`.redis/${label}-latency-us`).map((micros) => micros / 1000) });
  charts.draw(timeline.times(), [
    { title: 'Latency', unit: 'on the slowest replica', axis: duration, least: 2, lines: [line('state', 'blue'), line('cache', 'teal')] },
  ]);
}

function health({ reachable, breaker }) {
  if (!reachable) return pill('critical', 'away');
  return breaker === 'closed' ? pill('ok', 'up') : pill('critical', `breaker ${breaker}`);
}
