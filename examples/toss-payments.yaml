# yaml-language-server: $schema=../docs/sluice.schema.json
#
# Toss Payments. Any POST may carry an Idempotency-Key, which Toss honours for 15 days.
version: 1

upstreams:
  toss:
    url: https://api.tosspayments.com
    headers:
      # Base64 of the secret key followed by a colon.
      Authorization: Basic ${TOSS_CREDENTIAL}
    # This figure is a placeholder: put the one from your own contract here.
    limits: [50/s]
    reserve: 20%
    pause-on:
      # Toss answers calls that repeat too quickly with this 403. Only calls about the same payment are paused;
      # calls with no payment key in their path pause together.
      - status: 403
        body: FORBIDDEN_CONSECUTIVE_REQUEST
        per: path:payment
        for: 2s
    routes:
      # A payment is confirmed once, so its key serves as the idempotency key and callers need send none.
      - match: POST /v1/payments/confirm
        priority: high
        idempotency:
          key: json:/paymentKey
          required: true
          keep: 15d
          # That 403 means "try again", so it must not become the key's lasting answer.
          release-on: [401, 403, 429]
          partner-header: Idempotency-Key
          partner-dedupes: 14d # a day short of Toss's own
      # One payment may have several partial refunds, so each needs a key from its caller.
      - match: POST /v1/payments/{payment}/cancel
        one-at-a-time: cancel-{payment}
        idempotency:
          required: true
          keep: 15d
          release-on: [401, 403, 429]
          partner-dedupes: 14d
      - match: GET /v1/payments/{payment}
        priority: low
