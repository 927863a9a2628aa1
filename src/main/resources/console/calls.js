// Looks up one call by the id that its caller got.
import { addressed, linkTo } from './address.js';
import { Problem, read } from './api.js';
import { byId, h, onFilter } from './dom.js';
import { duration } from './format.js';
import { Loader } from './loader.js';
import { aside, facts, literal, muted, notice, table, time } from './widgets.js';

const form = byId('call-filter');

export const callLink = (id) => (id ? h('a', { href: linkTo({ view: 'call', id }) }, literal(id)) : '–');

const loader = new Loader(byId('call-body'), async () => {
  const id = form.elements.call.value.trim();
  if (!id) return null;
  try {
    return describe(await read(['calls', id]));
  } catch (failure) {
    if (failure instanceof Problem && failure.status === 404) return notice('note', failure.message);
    throw failure;
  }
});

const describe = (call) => [
  facts([
    ['Arrived', time(call.time)],
    ['Upstream', call.upstream ?? '–'],
    ['Route', call.route ?? '–'],
    ['Caller', call.caller ?? '–'],
    ['Priority', call.priority],
    ['Answer', [call.status, call.error && ` ${call.error}`]],
    ['Outcome', call.outcome],
    call.limit && ['Limit', call.limit],
    ['Waited', duration(call['wait-ms'])],
    ['Took', duration(call['took-ms'])],
    call.replica && ['Replica', call.replica],
  ]),
  call.detail && aside(call.detail),
  call.attempts.length > 0 && table([
    ['Attempt began after', (attempt) => duration(attempt['after-ms']), 'tight'],
    ['Took', (attempt) => duration(attempt['took-ms']), 'tight'],
    ['Outcome', ({ outcome }) => outcome, 'tight'],
    ['Result', ({ status, error, detail }) => [status ?? error, ' ', muted(detail)], 'wide'],
  ], call.attempts),
];

onFilter(form, () => loader.reload());

export const callView = {
  open() {
    form.elements.call.value = addressed('id') ?? '';
    form.elements.call.focus();
    loader.reload();
  },
  update() {},
};
