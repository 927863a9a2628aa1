// Who is signed in. The server enforces what they may do; the page only spares them a refusal.
import { api, reason } from './api.js';
import { tell } from './dialog.js';
import { byId, patch } from './dom.js';

let readOnly = true;

export const canAct = () => !readOnly;

export function showOperator(overview) {
  readOnly = overview['read-only'];
  byId('sign-out').hidden = !overview['needs-sign-in'];
  byId('read-only').hidden = !readOnly;
  patch(byId('operator'), overview.operator);
}

// Loading the page anew is the one way to drop every row, chart, dialog and variable.
byId('sign-out').addEventListener('click', () => api('POST', ['sign-out'], { timeout: 5000 }).then(
  () => location.replace('/console'),
  (failure) => tell({ tone: 'critical', title: 'You are still signed in', body: [reason(failure)] })));
