// The dialogs in which an operator records what the partner did.
import { api } from './api.js';
import { batchResult, listRecords, nameRecord } from './batch.js';
import { confirmFirst } from './dialog.js';
import { h } from './dom.js';
import { plural } from './format.js';
import { choice, field, literal } from './widgets.js';

const MOST_KEYS = 1000;
const REASONS = {
  'not-found': 'No unknown outcome has this key.',
  ambiguous: 'Several records have this key. Search for it, and resolve each.',
  'in-progress': 'A call with this key, or its cancel, is under way.',
  'settled-otherwise': 'It was settled meanwhile, and otherwise.',
  'state-unavailable': 'The records could not be reached, so it may or may not be resolved.',
};

const rulingFields = () => [
  h('fieldset', null, h('legend', null, 'What the partner did'),
    choice('outcome', 'executed', [h('b', null, 'Executed.'), ' The key stays used, and a repeat is not sent.']),
    choice('outcome', 'not-executed', [h('b', null, 'Not executed.'), ' The key is freed, and the next call with it is sent. If this is wrong, it is paid twice.'])),
  field('Note for the event log (optional)', { name: 'note', maxlength: 500 }),
];

const answerFields = () => h('details', null, h('summary', null, 'Give repeats the partner’s answer'),
  field('Status', { name: 'status', type: 'number', min: 200, max: 599 }),
  field('Content-Type', { name: 'type', value: 'application/json' }),
  field('Body', { name: 'body', rows: 3 }, 'textarea'));

const keysIn = (text) => [...new Set(text.split('\n').map((line) => line.trim()).filter(Boolean))];

const preview = (upstream, calls, outcome) =>
  calls > 0 && outcome != null && `Records ${plural(calls, 'call')} to ${upstream} as ${outcome.replace('-', ' ')}.`;

async function send(upstream, body, nameOf, changed) {
  const { results } = await api('POST', ['upstreams', upstream, 'unknown-outcomes', 'resolve'], { body });
  await changed();
  const named = results.map((entry) => ({ name: nameOf(entry), result: entry.result }));
  return batchResult(named, 'resolved', REASONS, `Recorded as ${body.outcome.replace('-', ' ')}.`);
}

export function resolveRows(upstream, rows, changed) {
  confirmFirst({
    title: `Resolve ${plural(rows.length, 'call')} to ${upstream}?`,
    body: [listRecords(rows), ...rulingFields(), rows.length === 1 && answerFields()],
    check: ({ status, body }) => Boolean(body) && !status && 'An answer needs its status.',
    preview: ({ outcome }) => preview(upstream, rows.length, outcome),
    verb: 'Resolve',
    act({ outcome, note, status, type, body }) {
      const answer = status ? { status: Number(status), headers: type ? { 'Content-Type': type } : {}, body } : undefined;
      const nameOf = ({ id }) => nameRecord(rows.find((row) => row.id === id));
      return send(upstream, { ids: rows.map(({ id }) => id), outcome, note, answer }, nameOf, changed);
    },
  });
}

export function resolvePasted(upstream, changed) {
  confirmFirst({
    title: `Resolve calls to ${upstream} by key?`,
    body: [field('Keys as they were sent, one on each line', { name: 'keys', rows: 6, required: true }, 'textarea'), ...rulingFields()],
    check: ({ keys }) => keysIn(keys).length > MOST_KEYS && `At most ${plural(MOST_KEYS, 'key')} go at once.`,
    preview: ({ keys, outcome }) => preview(upstream, keysIn(keys).length, outcome),
    verb: 'Resolve',
    act: ({ keys, outcome, note }) => send(upstream, { keys: keysIn(keys), outcome, note }, ({ key }) => literal(key), changed),
  });
}
