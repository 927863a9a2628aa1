import { Problem } from './api.js';
import { byId, h } from './dom.js';

const dialog = byId('dialog');
const form = dialog.querySelector('form');
let fading;

byId('dialog-cancel').addEventListener('click', () => dialog.close());

/**
 * Asks before `act` is given the form's fields. The dialog stays open while that fails; the text that it returns is
 * shown once it has succeeded. The focus starts on the first field or on Cancel, never on the deed.
 */
export function confirmFirst({ title, body, verb, act }) {
  const [error, confirm] = [byId('dialog-error'), byId('dialog-confirm')];
  byId('dialog-title').textContent = title;
  byId('dialog-body').replaceChildren(...body.map((part) => (part instanceof Node ? part : h('p', null, part))));
  error.textContent = '';
  confirm.textContent = verb;
  form.onsubmit = async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    try {
      toast(await act(Object.fromEntries(new FormData(form))));
      dialog.close();
    } catch (failure) {
      const message = failure instanceof Problem ? failure.message : 'No answer came. It may have been done: check the events.';
      if (dialog.open) error.textContent = message;
      else toast(message);
    } finally {
      confirm.disabled = false;
    }
  };
  dialog.showModal();
  return new Promise((closed) => dialog.addEventListener('close', closed, { once: true }));
}

export function toast(text) {
  byId('toast').textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => byId('toast').replaceChildren(), 8000);
}
