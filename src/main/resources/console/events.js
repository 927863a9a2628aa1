import { addressed } from './address.js';
import { read } from './api.js';
import { byId, fieldsOf, h, onAction, onFilter, patch } from './dom.js';
import { count, visible } from './format.js';
import { Loader } from './loader.js';
import { aside, button, muted, notice, option, table, time } from './widgets.js';

const PAGE = 25;
const REFRESH_EVERY = 3000;
const form = byId('events-filter');

/** The id before which each older page begins, down to the page in view. */
let cursors = [];
let filter = {};

const instant = (local) => (local ? new Date(local).toISOString() : null);

const loader = new Loader(byId('events-body'), async () => {
  const { events, next, partial } = await read(['events'], { ...filter, limit: PAGE, before: cursors.at(-1) });
  return [
    h('div', { class: 'toolbar', 'data-key': 'pager' },
      button('Newer', 'newer', null, { disabled: cursors.length === 0 }),
      button('Older', 'older', next, { disabled: !next })),
    partial && notice('warning', 'Redis is away or behind, so this may be only what one replica has seen.'),
    events.length === 0 ? aside(muted('No event matches.')) : table([
      ['Time', (event) => time(event.time), 'tight'],
      ['Kind', ({ kind }) => kind, 'tight'],
      ['Upstream', ({ upstream }) => upstream ?? '–'],
      ['What happened', describe, 'wide'],
      ['Replica', ({ replica }) => replica],
    ], events),
  ];
});

function describe({ text, operator, count: times }) {
  const notes = [times > 1 && `${count(times)} times`, operator && `by ${operator}`].filter(Boolean);
  return [visible(text), ' ', muted(notes.join(', '))];
}

function applyFilter() {
  const { upstream, kind, from, to } = fieldsOf(form);
  filter = { upstream, kind: kind.toLowerCase(), from: instant(from), to: instant(to) };
  cursors = [];
  loader.reload();
}

onFilter(form, applyFilter);
onAction(byId('events'), 'older', (next) => {
  if (next !== cursors.at(-1)) cursors.push(next);
  loader.load();
});
onAction(byId('events'), 'newer', () => {
  cursors.pop();
  loader.load();
});

export const eventsView = {
  open({ upstreams }) {
    patch(form.elements.upstream, option('', 'All'), Object.keys(upstreams).map((name) => option(name)));
    form.reset();
    form.elements.upstream.value = addressed('upstream') ?? '';
    applyFilter();
  },
  update: () => cursors.length === 0 && loader.refreshAfter(REFRESH_EVERY),
};
