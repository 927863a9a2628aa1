// What the page's buttons do. Each is given its button's subject, and the page is refreshed once it has ended.
import { api } from './api.js';
import { confirmFirst } from './dialog.js';
import { h } from './dom.js';
import { visible } from './format.js';
import { eventPages } from './records.js';

const field = (label, attributes) =>
  h('label', null, label, h('input', { type: 'text', autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes }));

const choice = (name, value, label, checked) =>
  h('label', { class: 'choice' }, h('input', { type: 'radio', name, value, checked, required: true }), h('span', null, label));

const told = (answer, done) =>
  (answer?.shared === false ? `${done} Redis is away, so the other replicas follow once it is back.` : done);

export const pause = ({ name }) => confirmFirst({
  title: `Pause ${name}?`,
  body: [
    `No replica will send anything to ${name} until the pause ends. Calls that cannot wait that long are refused.`,
    field('For how long, such as 30s, 5min or 1h', { name: 'for', value: '5min', required: true }),
  ],
  verb: 'Pause',
  act: async (body) => told(await api('POST', ['upstreams', name, 'pause'], { body }), `Paused ${name} for ${body.for}.`),
});

export const resume = ({ name }) => confirmFirst({
  title: `Resume ${name}?`,
  body: ['Calls flow again at once, on every replica. If the partner asked for this pause, it may lengthen a ban.'],
  verb: 'Resume',
  act: async () => told(await api('POST', ['upstreams', name, 'resume']), `Resumed ${name}.`),
});

export const purge = ({ name }) => confirmFirst({
  title: `Purge the cache of ${name}?`,
  body: [
    'The next calls for the purged entries go to the origin.',
    choice('kind', 'path', 'One path', true),
    choice('kind', 'tag', 'Every entry with a tag'),
    choice('kind', 'all', 'Everything'),
    field('The path or the tag', { name: 'what', placeholder: '/products/1' }),
  ],
  verb: 'Purge',
  act: async ({ kind, what }) => {
    const body = { [kind]: kind === 'all' || what.trim() };
    return told(await api('POST', ['upstreams', name, 'purge'], { body }), `Purged the cache of ${name}.`);
  },
});

export const resolve = ({ name, id, key }) => confirmFirst({
  title: `What did ${name} do with this call?`,
  body: [
    h('pre', null, visible(key)),
    choice('outcome', 'executed', [h('b', null, 'It was executed.'), ' The key stays used, and repeats are refused.']),
    choice('outcome', 'not-executed', [h('b', null, 'It was not executed.'), ' The key is freed, and the next call with it is sent. If this is wrong, it is paid twice.']),
  ],
  verb: 'Resolve',
  act: async (body) =>
    told(await api('POST', ['upstreams', name, 'unknown-outcomes', id, 'resolve'], { body }), `Resolved as ${body.outcome}.`),
});

export const freeSeat = ({ id }) => confirmFirst({
  title: `Free the seat of ${id}?`,
  body: [
    'Its share of every limit goes to the other replicas.',
    'Do this only if its process has ended. A replica that is merely cut off from Redis goes on using its share, and the partner would then see more than its limit.',
  ],
  verb: 'Free the seat',
  act: async () => told(await api('DELETE', ['replicas', id]), `Freed the seat of ${id}.`),
});

export const signOut = () => api('POST', ['sign-out']);

export function olderEvents({ next }) {
  if (next !== eventPages.at(-1)) eventPages.push(next);
}

export const newerEvents = () => eventPages.pop();
