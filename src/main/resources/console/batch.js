// What the dialogs that act on several records have in common: naming each one before, and its result after.
import { h } from './dom.js';
import { count, plural } from './format.js';
import { literal, muted } from './widgets.js';

const list = (items) => h('ul', { class: 'subjects', tabindex: 0, 'aria-label': 'Calls' }, items.map((item) => h('li', null, item)));

export const nameRecord = ({ key, id, per, caller, route }) =>
  [literal(key ?? id), ' ', muted(per != null && ['account ', literal(per), ', '], [caller, route].filter(Boolean).join(', '))];

export const listRecords = (rows) => list(rows.map(nameRecord));

/** Each result is `{name, result}`. `done` is the result that means success, and `reasons` explains the others. */
export function batchResult(results, done, reasons, text) {
  const rest = results.filter(({ result }) => result !== done);
  const succeeded = results.length - rest.length;
  if (rest.length === 0) return { title: `${plural(succeeded, 'call')} ${done}`, body: [text] };
  return {
    tone: 'warning',
    title: `${count(succeeded)} of ${plural(results.length, 'call')} ${done}`,
    body: [succeeded > 0 && text, list(rest.map(({ name, result }) => [name, h('div', null, reasons[result] ?? result)]))],
  };
}
