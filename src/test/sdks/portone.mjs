import { PortOneClient } from '@portone/server-sdk';

export const portone = PortOneClient({
  secret: process.env.SLUICE_TOKEN,
  baseUrl: `http://${process.env.SLUICE_HOST}:${process.env.SLUICE_PORT}`,
});
