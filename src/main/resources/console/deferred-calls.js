import { api } from './api.js';
import { batchResult, listRecords, nameRecord } from './batch.js';
import { confirmFirst } from './dialog.js';
import { byId, patch } from './dom.js';
import { count, duration, plural } from './format.js';
import { RecordList } from './record-list.js';
import { literal, table, time } from './widgets.js';

const REASONS = {
  'in-progress': 'It is being sent, or has been.',
  'not-found': 'It no longer waits.',
  'state-unavailable': 'The records could not be reached, so it may or may not be withdrawn.',
};

function withdraw(upstream, rows, changed) {
  confirmFirst({
    title: `Withdraw ${plural(rows.length, 'call')} to ${upstream}?`,
    body: [listRecords(rows), 'A withdrawn call is never sent, and its key is free again.'],
    verb: 'Withdraw',
    async act() {
      const { results } = await api('POST', ['upstreams', upstream, 'deferred-calls', 'withdraw'], { body: { ids: rows.map(({ id }) => id) } });
      await changed();
      const named = results.map(({ id, result }) => ({ name: nameRecord(rows.find((row) => row.id === id)), result }));
      return batchResult(named, 'withdrawn', REASONS, 'What was withdrawn will not be sent.');
    },
  });
}

const list = new RecordList({
  id: 'deferred',
  resource: 'deferred-calls',
  member: 'calls',
  size: ({ deferred }) => deferred?.waiting,
  empty: 'No deferred call waits.',
  columns: [
    ['Key', ({ key }) => literal(key), 'wide'],
    ['Caller', ({ caller }) => caller ?? '–'],
    ['Route', ({ route }) => route],
    ['Priority', ({ priority }) => priority],
    ['Accepted', (row) => time(row['accepted-at']), 'tight'],
    ['Expires', (row) => time(row['expires-at']), 'tight'],
  ],
  verb: 'Withdraw',
  act: withdraw,
});

function showBacklogs({ upstreams }) {
  const backlogs = Object.entries(upstreams).filter(([, { deferred }]) => deferred).map(([name, { deferred }]) => ({ name, ...deferred }));
  const span = (member) => (backlog) => (backlog.waiting > 0 && backlog[member] != null ? duration(backlog[member] * 1000) : '–');
  byId('backlogs').hidden = backlogs.length === 0;
  patch(byId('backlogs-body'), table([
    ['Upstream', ({ name }) => name, 'wide'],
    ['Waiting', ({ waiting }) => count(waiting), 'number'],
    ['Oldest', span('oldest-seconds'), 'number'],
    ['Cleared/s', (backlog) => count(backlog['per-second']), 'number'],
    ['Done in', span('done-in-seconds'), 'number'],
    ['Callbacks owed', ({ callbacks }) => count(callbacks), 'number'],
  ], backlogs));
}

export const deferredView = {
  open(overview) {
    showBacklogs(overview);
    list.open(overview);
  },
  update(overview) {
    showBacklogs(overview);
    list.update(overview);
  },
};
