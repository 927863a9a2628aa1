import Stripe from 'stripe';

export const stripe = new Stripe(process.env.SLUICE_TOKEN, {
  protocol: 'http',
  host: process.env.SLUICE_HOST,
  port: process.env.SLUICE_PORT,
});
