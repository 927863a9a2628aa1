// Everything on the page is built here, from elements and text nodes. Nothing is ever parsed as HTML.

export const byId = (id) => document.getElementById(id);

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

/** An element. Attributes and children that are null or false are left out. */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Gives `parent` these children by changing the ones that it has, so that focus and selection outlive a refresh. */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (!old.isEqualNode(next)) morph(old, next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function morph(old, next) {
  if (old instanceof Text) {
    old.data = next.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patch(old, [...next.childNodes]);
}

export const pill = (tone, text) => h('span', { class: `pill ${tone}` }, text);

export const muted = (...text) => h('span', { class: 'muted' }, text);

export const aside = (...children) => h('div', { class: 'aside' }, children);

/** A bar for a number that stands beside it as text. */
export const bar = (part, tone) => h('progress', { class: tone, value: Math.min(1, part).toFixed(3), 'aria-hidden': true });

/** A button for one of the functions in actions.js, which is given `subject`. */
export const button = (text, action, subject = {}, attributes = {}) =>
  h('button', { type: 'button', 'data-action': action, 'data-subject': JSON.stringify(subject), ...attributes }, text);

/** Each column is `[heading, cell of a row, class]`. */
export function table(columns, rows) {
  return h('table', null,
    h('thead', null, h('tr', null, columns.map(([heading, , style]) => h('th', { scope: 'col', class: style }, heading)))),
    h('tbody', null, rows.map((row) => h('tr', null,
      columns.map(([heading, cell, style]) => h('td', { class: style, 'data-label': heading || null }, cell(row)))))));
}
