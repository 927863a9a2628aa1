# yaml-language-server: $schema=../docs/sluice.schema.json
#
# One upstream for each scenario, all leading to the practice partner, which counts by the first path segment.
version: 1

upstreams:
  contract:
    url: ${PARTNER_URL}/contract
    limits: [50/s, 1000/min]
    max-wait: 1s

  window-edge:
    url: ${PARTNER_URL}/window-edge
    limits: [50/s]

  neighbours:
    url: ${PARTNER_URL}/neighbours
    limits: [50/s]
    max-wait: 3s
    fair-per: header:Tenant

  hot-key:
    url: ${PARTNER_URL}/hot-key
    routes:
      - match: GET /**
        cache: { ttl: 3s, jitter: 0% }

  catalog:
    url: ${PARTNER_URL}/catalog
    headroom:
      capacity: ${CATALOG_CAPACITY}/s # 2000 at full scale
      load: ${CATALOG_LOAD}/s # 850
    routes:
      - match: GET /products/{id}
        cache: { ttl: 10min, stale-if-error: 1h }

  limit-edit:
    url: ${PARTNER_URL}/limit-edit
    limits: [60/s] # the scenario lowers this to 20/s
    max-wait: 1s

  payments:
    url: ${PARTNER_URL}/payments
    limits: [100/s]
    routes:
      - match: POST /**
        idempotency: { required: true, keep: 10min }

  settlement:
    url: ${PARTNER_URL}/settlement
    limits: [100/s]
    routes:
      - match: POST /payouts
        idempotency:
          required: true
          reconcile:
            ask: GET /orders/{key}
            executed: { status: 200, json: { /status: DONE } }
            replay: true
            not-executed: { status: 404, json: { /code: NOT_FOUND } }
            not-executed-after: 5s
        deferred: on

  sale:
    url: ${PARTNER_URL}/sale
    limits: [100/s]
    timeout: 2s
    routes:
      - match: POST /charges
        idempotency:
          required: true
          reconcile:
            ask: GET /orders/{key}
            executed: { status: 200, json: { /status: DONE } }
            replay: true
            not-executed: { status: 404, json: { /code: NOT_FOUND } }
            not-executed-after: 5s

  soak:
    url: ${PARTNER_URL}/soak
    limits:
      - 400/s
      - { rate: 5/s, per: "header:Merchant-Id" }
    pause-on:
      - { status: 429, per: "header:Merchant-Id" }
    routes:
      - match: GET /products/{id}
        cache: { ttl: 20s }
