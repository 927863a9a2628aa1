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

/**
 * Gives `parent` these children by changing the ones that it has, so that focus and selection outlive a refresh.
 * An element with a `data-key` never turns into one with another, so the focus cannot pass to another subject.
 */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(wanted.map(keyOf));
  [...parent.children].filter((old) => keyOf(old) && !keys.has(keyOf(old))).forEach((old) => old.remove());
  wanted.forEach((next, index) => {
    const here = parent.childNodes[index] ?? null;
    const old = keyOf(next) ? [...parent.children].find((child) => keyOf(child) === keyOf(next)) : here;
    if (old?.nodeName !== next.nodeName || keyOf(old) !== keyOf(next)) {
      parent.insertBefore(next, here);
      return;
    }
    if (old !== here) parent.insertBefore(old, here);
    if (!old.isEqualNode(next)) morph(old, next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

const keyOf = (node) => node.dataset?.key;

function morph(old, next) {
  if (old instanceof Text) {
    old.data = next.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  patch(old, [...next.childNodes]);
}

/** Runs `handler` with the subject of each `button` for that action that is pressed within `parent`. */
export function onAction(parent, action, handler) {
  parent.addEventListener('click', ({ target }) => {
    const pressed = target.closest(`[data-action="${action}"]`);
    if (pressed) handler(pressed.dataset.subject);
  });
}

/** Runs `handler` when the form is submitted, or one of its choices is changed. */
export function onFilter(form, handler) {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    handler();
  });
  form.addEventListener('change', ({ target }) => target.type !== 'search' && handler());
}

export const fieldsOf = (form) => Object.fromEntries(new FormData(form));
