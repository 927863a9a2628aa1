upstreams:
  batch:
    url: ${ORIGIN}
    limits: [2000/s]
    routes:
      - match: POST /payouts
        idempotency: { required: true }
        deferred: on
