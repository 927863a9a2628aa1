# yaml-language-server: $schema=../docs/sluice.schema.json
#
# A payment gateway whose contract allows 50 calls a second and 1000 a minute, and which bans the caller's
# address for 30 minutes past either.
version: 1

callers:
  checkout:
    token: ${CHECKOUT_TOKEN}
  settlement-batch:
    token: ${BATCH_TOKEN}

upstreams:
  pg:
    url: https://api.pg.example
    headers:
      # The services never hold the partner's key. The file is read again when it changes.
      Authorization: Basic ${file:secrets/pg}
    rewrite-links: true
    limits:
      - 50/s
      - 1000/min
      # One busy merchant cannot take the whole allowance.
      - rate: 10/s
        per: header:Merchant-Id
    # Batches and look-ups stop at 40/s and 800/min, so a customer's payment always finds room.
    reserve: 20%
    pause-on:
      # If something that bypasses Sluice earns a ban, calling on would only prolong it.
      - status: 403
        body: IP_BLOCKED
        for: 30min
      # A 429 about one merchant holds up no other.
      - status: 429
        body: MERCHANT_LIMIT
        per: header:Merchant-Id
    routes:
      - match: POST /v1/payments/**
        priority: high
        idempotency:
          required: true
      - match: POST /v1/settlements/{batch}
        priority: low
        max-wait: 1min
        one-at-a-time: settlement # no two batches overlap
        idempotency:
          key: path:batch # and each is paid once
          keep: 40d
      - match: GET /v1/cards/{bin}
        cache:
          ttl: 60s
          stale-while-revalidate: 4min
          stale-if-error: 1h
