import { h } from './dom.js';
import { moment, visible } from './format.js';

export const pill = (tone, text) => h('span', { class: `pill ${tone}` }, text);

export const muted = (...text) => h('span', { class: 'muted' }, text);

export const aside = (...children) => h('div', { class: 'aside' }, children);

export const notice = (tone, ...text) => h('p', { class: `notice ${tone}` }, text);

/** Text that a caller chose, or a dash for none. */
export const literal = (text) => (text == null ? '–' : h('code', null, visible(text)));

export const time = (iso) => h('time', { datetime: iso, title: iso }, moment(iso));

/** A bar for a number that stands beside it as text. */
export const bar = (part, tone) => h('progress', { class: tone, value: Math.min(1, part).toFixed(3), 'aria-hidden': true });

/** A button for a handler of `onAction`. */
export const button = (text, action, subject, attributes) =>
  h('button', { type: 'button', 'data-action': action, 'data-subject': subject, ...attributes }, text);

export const option = (value, text = value) => h('option', { value, 'data-key': `option ${value}` }, text);

export const field = (label, attributes, tag = 'input') => h('label', null, label,
  h(tag, { type: tag === 'input' && 'text', autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes }));

export const choice = (name, value, label, checked) =>
  h('label', { class: 'choice' }, h('input', { type: 'radio', name, value, checked, required: true }), h('span', null, label));

/** Each fact is `[term, value]`, or false to leave it out. */
export const facts = (list) => h('dl', { class: 'facts' },
  list.filter(Boolean).map(([term, value]) => h('div', null, h('dt', null, term), h('dd', null, value))));

/** Each column is `[heading, cell of a row, class]`, or false to leave it out. */
export function table(columns, rows, keyOf = () => null) {
  const shown = columns.filter(Boolean);
  return h('table', null,
    h('thead', null, h('tr', null, shown.map(([heading, , style]) => h('th', { scope: 'col', class: style }, heading)))),
    h('tbody', null, rows.map((row) => h('tr', { 'data-key': keyOf(row) },
      shown.map(([heading, cell, style]) => h('td', { class: style, 'data-label': heading || null }, cell(row)))))));
}
