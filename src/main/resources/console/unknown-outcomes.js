import { callLink } from './calls.js';
import { byId, h, onAction } from './dom.js';
import { words } from './format.js';
import { canAct } from './operator.js';
import { RecordList } from './record-list.js';
import { resolvePasted, resolveRows } from './resolve.js';
import { literal, muted, time } from './widgets.js';

function asking({ 'last-ask': last, 'next-ask-at': next }) {
  return [
    h('div', null, next ? ['Sluice asks at ', time(next)] : 'Waits for an operator'),
    last && muted('Asked at ', time(last.at), ': ', last.status ?? 'no answer'),
  ];
}

const list = new RecordList({
  id: 'unknown',
  resource: 'unknown-outcomes',
  member: 'unknown-outcomes',
  size: (upstream) => (upstream.keyed || upstream['unknown-outcomes'] > 0 ? upstream['unknown-outcomes'] + upstream.reconciling : null),
  empty: 'No call has an unknown outcome.',
  columns: [
    ['Key', ({ key }) => literal(key), 'wide'],
    ['Account', ({ per }) => literal(per)],
    ['Caller and route', ({ caller, route }) => [h('div', null, caller ?? '–'), muted(route)]],
    ['Sent', (row) => time(row['sent-at']), 'tight'],
    ['Cause', ({ cause }) => (cause ? words(cause) : '–')],
    ['Reconciling', asking],
    ['Call id', (row) => callLink(row['call-id'])],
  ],
  verb: 'Resolve',
  act: resolveRows,
});

onAction(byId('unknown'), 'paste-keys', () => resolvePasted(list.upstream, () => list.reload()));

function enablePasting() {
  byId('paste-keys').disabled = !canAct() || !list.upstream;
}

export const unknownView = {
  open(overview) {
    list.open(overview);
    enablePasting();
  },
  update(overview) {
    list.update(overview);
    enablePasting();
  },
};
