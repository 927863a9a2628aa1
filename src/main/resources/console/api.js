const PATIENCE = 10_000;

/** A refusal by the admin API. */
export class Problem extends Error {
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** Calls `/admin/` and then the parts of `path`, each of which is escaped. */
export async function api(method, path, { query = {}, body } = {}) {
  const response = await fetch(`/admin/${path.map(encodeURIComponent).join('/')}?${new URLSearchParams(query)}`, {
    method,
    headers: body && { 'Content-Type': 'application/json' },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE),
  });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw new Problem(response.status, problem.detail ?? `The replica answered ${response.status}.`);
  }
  return response.status === 204 ? null : response.json();
}
