import { randomUUID } from 'node:crypto';
import { retry } from '@octokit/plugin-retry';
import { Octokit } from '@octokit/rest';

export const octokit = new (Octokit.plugin(retry))({
  auth: process.env.SLUICE_TOKEN,
  baseUrl: `http://${process.env.SLUICE_HOST}:${process.env.SLUICE_PORT}/github`,
});

// The retry plugin repeats writes too. All tries of a call share this key, so Sluice sends only one.
octokit.hook.before('request', ({ method, headers }) => {
  if (method !== 'GET') headers['idempotency-key'] ??= randomUUID();
});
