// The one modal dialog. The browser keeps the focus inside it, closes it on Escape, and gives the focus back.
import { Problem, reason } from './api.js';
import { byId, fieldsOf, h, patch } from './dom.js';

const dialog = byId('dialog');
const form = dialog.querySelector('form');
const [cancel, confirm, error] = ['cancel', 'confirm', 'error'].map((part) => byId(`dialog-${part}`));

cancel.addEventListener('click', () => dialog.close());
dialog.addEventListener('cancel', (event) => cancel.disabled && event.preventDefault());
dialog.addEventListener('close', () => {
  // The button that opened it may be gone or disabled by now.
  if (!byId('console').contains(document.activeElement)) byId('console').focus({ preventScroll: true });
});

/**
 * Asks before `act` is given the form's fields, and then shows what `act` returns, as `tell` does. The focus starts on
 * the first field or on Cancel, never on the action. `check` may give a reason not to act, and `preview` a sentence
 * that follows the fields as they are typed.
 */
export function confirmFirst({ title, body, verb, act, check = () => false, preview = () => false }) {
  if (cancel.disabled) return;
  fill(title, body, verb);
  form.oninput = () => patch(byId('dialog-preview'), preview(fieldsOf(form)));
  form.oninput();
  form.onsubmit = async (event) => {
    event.preventDefault();
    const objection = check(fieldsOf(form));
    patch(error, objection);
    if (objection) return;
    confirm.disabled = cancel.disabled = true;
    const { result, failure } = await act(fieldsOf(form)).then((done) => ({ result: done }), (thrown) => ({ failure: thrown }));
    confirm.disabled = cancel.disabled = false;
    if (result) tell(result);
    else showFailure(failure);
  };
  dialog.showModal();
}

/** Shows a result until it is closed. */
export function tell({ tone = 'ok', title, body }) {
  fill(title, body, null, tone);
  form.onsubmit = (event) => event.preventDefault();
  if (!dialog.open) dialog.showModal();
  cancel.focus();
}

function showFailure(failure) {
  const surelyNotDone = failure instanceof Problem && failure.status < 500;
  patch(error, reason(failure), !surelyNotDone && ' It may or may not have been done: look at the events.');
  if (!dialog.open) dialog.showModal();
  (form.querySelector('input, textarea') ?? cancel).focus();
}

function fill(title, body, verb, tone = '') {
  patch(byId('dialog-title'), title);
  byId('dialog-title').className = tone;
  byId('dialog-body').replaceChildren(...body.filter(Boolean).map((part) => (part instanceof Node ? part : h('p', null, part))));
  patch(byId('dialog-preview'));
  patch(error);
  patch(confirm, verb);
  patch(cancel, verb ? 'Cancel' : 'Close');
  confirm.hidden = !verb;
}
