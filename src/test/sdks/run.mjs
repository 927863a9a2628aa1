// node run.mjs SDK ACTION [ID]: does one thing with a connected SDK, and prints its result or its error as JSON.
const repository = { owner: 'shop', repo: 'app' };

const actions = {
  stripe: ({ stripe }) => ({
    create: async () => (await stripe.paymentIntents.create({ amount: 1000, currency: 'krw' })).id,
    list: async () => (await stripe.customers.list().autoPagingToArray({ limit: 100 })).map(({ id }) => id),
  }),
  octokit: ({ octokit }) => ({
    create: async () =>
      (await octokit.rest.issues.create({ ...repository, title: 'Release', request: { retries: 1 } })).data.title,
    list: async () => (await octokit.paginate(octokit.rest.issues.listForRepo, repository)).map(({ title }) => title),
  }),
  portone: ({ portone: { payment } }) => ({
    create: async (paymentId) => {
      const order = { paymentId, billingKey: 'key-1', orderName: '정기 결제', amount: { total: 1000 }, currency: 'KRW' };
      return (await payment.payWithBillingKey(order)).payment.pgTxId;
    },
    list: async () => {
      const pages = await Promise.all([0, 1].map((number) => payment.getPayments({ page: { number, size: 1 } })));
      return pages.flatMap(({ items }) => items.map(({ id }) => id));
    },
  }),
  twilio: ({ twilio }) => ({
    create: async () => (await twilio.messages.create({ from: '+15005550006', to: '+15005550007', body: 'Paid' })).sid,
    list: async () => (await twilio.messages.list()).map(({ sid }) => sid),
  }),
};

const [sdk, action, id] = process.argv.slice(2);
const run = actions[sdk](await import(`./${sdk}.mjs`))[action];
try {
  console.log(JSON.stringify({ result: await run(id) }));
} catch (error) {
  console.log(JSON.stringify({ error: error.constructor.name, message: error.message }));
}
// After a retry stripe-node leaves a timer running, which would keep Node alive for 80 s.
process.stdout.write('', () => process.exit());
