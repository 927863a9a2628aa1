import { Charts } from './chart.js';
import { bar, button, byId, h, muted, patch, pill } from './dom.js';
import { count, duration, percent, plural } from './format.js';
import { busiest, cutOff, upstreamCharts } from './upstream-charts.js';

const NEAR = 0.8;
const charts = new Charts(byId('charts'));

export const linkTo = (name) => `#upstream=${encodeURIComponent(name)}`;

export function showUpstreams(overview, timeline) {
  const names = Object.keys(overview.upstreams);
  const wanted = new URLSearchParams(location.hash.slice(1)).get('upstream');
  const chosen = names.includes(wanted) ? wanted : names[0];
  patch(byId('upstreams'), names.map((name) => tile(name, overview.upstreams[name], timeline, name === chosen)));
  byId('upstream').hidden = chosen === undefined;
  if (chosen !== undefined) {
    const upstream = overview.upstreams[chosen];
    patch(byId('upstream-head'), head(chosen, upstream));
    charts.draw(timeline.times(), upstreamCharts(timeline, chosen, upstream));
  }
}

function tile(name, upstream, timeline, chosen) {
  const blind = cutOff(upstream) && upstream.limits.length > 0;
  const tightest = blind ? null : upstream.tightest;
  const bound = blind ? 'use of its limits unknown' : tightest?.label ?? 'no limit';
  const [top] = busiest(timeline, name);
  const refused = timeline.names(`${name}/refused:`).reduce((sum, code) => sum + timeline.rate(`${name}/refused:${code}`), 0);
  const fact = (term, value) => h('div', null, h('dt', null, term), h('dd', null, value));
  return h('a', { class: 'card tile', href: linkTo(name), 'aria-current': String(chosen), 'data-upstream': name },
    h('div', { class: 'spread' }, h('h2', null, name), condition(upstream, refused)),
    h('div', { class: 'spread' }, muted(bound), tightest && h('b', { class: 'number' }, percent(tightest.part))),
    bar(tightest?.part ?? 0, tightest?.part >= NEAR && 'warning'),
    h('dl', null,
      fact('Calls/s', count(timeline.rate(`${name}/calls`))),
      fact('Waiting', count(upstream.waiting)),
      fact('Refused/s', count(refused)),
      top && fact('Top caller', `${top.caller} ${percent(top.rate / timeline.rate(`${name}/calls`, 60))}`)));
}

function condition(upstream, refused) {
  if (upstream.breaker === 'open') return pill('critical', 'Breaker open');
  if (upstream.pause) return pill('warning', 'Paused');
  if (upstream.state === 'unavailable') return pill('critical', 'No shared state');
  if (refused > 0) return pill('warning', 'Refusing calls');
  if (upstream.tightest?.part >= NEAR) return pill('warning', 'Near its limit');
  return upstream.state === 'share' ? pill('warning', 'On a share') : pill('ok', 'Flowing');
}

function head(name, upstream) {
  const { pause, concurrency } = upstream;
  const facts = [
    pause && `paused for another ${duration(pause['remaining-ms'])}`,
    upstream['paused-keys'] > 0 && `${plural(upstream['paused-keys'], 'key')} paused`,
    upstream.breaker && `breaker ${upstream.breaker}`,
    concurrency && `${count(concurrency['in-flight'])} of ${count(concurrency.limit)} in flight`,
    upstream.state === 'share' && 'limits run on this replica’s share',
  ];
  return [
    h('h2', { id: 'upstream-name' }, name),
    h('p', { class: 'muted' }, facts.filter(Boolean).join(' · ')),
    h('div', { class: 'actions' },
      button('Pause…', 'pause', { name }),
      button('Resume…', 'resume', { name }, { hidden: !pause && !upstream['paused-keys'] }),
      button('Purge…', 'purge', { name }, { hidden: !upstream.cached })),
  ];
}
