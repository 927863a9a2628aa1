const ACTION_TIMEOUT = 30_000;

/** An answer that is no success. `code` is null if it came from something in front of Sluice. */
export class Problem extends Error {
  constructor(status, { code = null, detail = `The admin address answered ${status}.` }) {
    super(detail);
    this.status = status;
    this.code = code;
  }
}

/** Calls `/admin/` and then the parts of `path`, each of which is escaped. Empty parameters are left out. */
export async function request(method, path, { query = {}, body, timeout = ACTION_TIMEOUT } = {}) {
  const parameters = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ''));
  const response = await fetch(`/admin/${path.map(encodeURIComponent).join('/')}?${parameters}`, {
    method,
    headers: body && { 'Content-Type': 'application/json' },
    body: body && JSON.stringify(body),
    redirect: 'error',
    signal: AbortSignal.timeout(timeout),
  });
  if (!response.ok) throw new Problem(response.status, await response.json().catch(() => null) ?? {});
  return response;
}

export async function api(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const read = (path, query) => api('GET', path, { query, timeout: 15_000 });

export const reason = (failure) => (failure instanceof Problem ? failure.message : 'No answer came from Sluice.');
