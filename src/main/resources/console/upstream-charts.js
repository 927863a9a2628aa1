import { count, duration, percent, sum } from './format.js';

const HUES = ['blue', 'teal', 'violet', 'pink', 'amber', 'grey'];
const TROUBLE = ['red', 'amber', 'pink', 'violet', 'grey', 'teal'];
const TIERS = { l1: ['L1 hit', 'teal'], l2: ['L2 hit', 'blue'], stale: ['stale', 'violet'], joined: ['joined', 'pink'], miss: ['miss', 'amber'] };

/** Who has called most in the charts' time, in alphabetical order so that each keeps its colour. */
function busiestCallers(timeline, name) {
  const calls = (caller) => sum(timeline.values(`${name}/caller:${caller}`));
  return timeline.names(`${name}/caller:`).sort((a, b) => calls(b) - calls(a)).slice(0, HUES.length).sort();
}

/** What to draw for one upstream. A chart of a feature that it does not use is left out. */
export function upstreamCharts(timeline, name, upstream) {
  const values = (series) => timeline.values(`${name}/${series}`);
  const family = (prefix, names, hues) =>
    names.map((label, index) => ({ label, hue: hues[index % hues.length], values: values(prefix + label) }));
  const [calls, errors] = [values('calls'), values('partner-errors')];
  const callers = busiestCallers(timeline, name);
  const cutOff = values('cut-off');

  return [
    upstream.limits.length > 0 && {
      title: 'Limits',
      unit: upstream.limits[0].used === null ? 'their use is unknown without Redis' : 'part of each window that is spent',
      axis: percent,
      least: 1,
      lines: upstream.limits.map((limit, index) => ({
        label: limit.label,
        hue: HUES[index % HUES.length],
        filled: index === 0,
        dashed: limit.shadow,
        values: values(`limit:${limit.label}`).map((used, second) => (cutOff[second] ? null : used / limit.count)),
        format: (part) => `${count(part * limit.count)} (${percent(part)})`,
      })),
    },
    upstream.headroom && {
      title: 'Headroom',
      unit: 'misses per second',
      lines: [
        { label: 'used', hue: 'blue', filled: true, values: values('headroom-used') },
        { label: 'allowed', hue: 'grey', dashed: true, values: values('headroom-allowed-per-hour').map((calls) => calls / 3600) },
      ],
    },
    {
      title: 'Calls, pauses and the breaker',
      unit: 'per second',
      lines: [
        { label: 'received', hue: 'grey', values: calls },
        { label: 'sent', hue: 'blue', filled: true, values: values('sent') },
        { label: 'paused', hue: 'amber', band: true, values: values('paused') },
        { label: 'breaker not closed', hue: 'red', band: true, values: values('breaker') },
      ],
    },
    upstream.cached && {
      title: 'Cache',
      unit: 'answers per second',
      empty: 'no cached route was called',
      lines: timeline.names(`${name}/cache:`).map((result) => {
        const [label, hue] = TIERS[result] ?? [result, 'grey'];
        return { label, hue, values: values(`cache:${result}`) };
      }),
    },
    callers.length > 0 && { title: 'Callers', unit: 'calls per second', lines: family('caller:', callers, HUES) },
    {
      title: 'Queue and wait',
      rightAxis: duration,
      leastRight: 100,
      lines: [
        { label: 'waiting calls', hue: 'violet', filled: true, values: values('queue') },
        {
          label: 'mean wait (right)',
          hue: 'amber',
          right: true,
          format: duration,
          values: values('waited-ms').map((millis, index) => millis / (calls[index] || 1)),
        },
      ],
    },
    {
      title: 'The partner’s failures',
      unit: 'per second',
      empty: 'none',
      lines: [
        ...family('failed:', timeline.names(`${name}/failed:`), TROUBLE),
        ...(errors.some(Boolean) ? [{ label: '5xx', hue: 'violet', values: errors }] : []),
      ],
    },
    {
      title: 'Refusals by Sluice',
      unit: 'per second',
      empty: 'none',
      lines: family('refused:', timeline.names(`${name}/refused:`), TROUBLE),
    },
  ].filter(Boolean);
}
