# yaml-language-server: $schema=../docs/sluice.schema.json
#
# Toss Payments. Any POST may carry an Idempotency-Key, which Toss honours for 15 days, for each API key. So after the
# secret is rotated, Sluice does not send a call with an unknown outcome again, and only asks about it.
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
        json: {/code: FORBIDDEN_CONSECUTIVE_REQUEST}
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
          # Toss did nothing, so these must not become the key's lasting answer. A declined card, also a 403, does.
          release-on: &nothing-done
            - 401
            - 429
            - {status: 400, json: {/code: INVALID_API_KEY}}
            - {status: 403, json: {/code: FORBIDDEN_CONSECUTIVE_REQUEST}}
          unknown-on:
            - 5xx
            - {status: 400, json: {/code: [ALREADY_PROCESSED_PAYMENT, PROVIDER_ERROR]}}
          partner-header: Idempotency-Key
          partner-dedupes: 14d # a day short of Toss's own
          reconcile:
            ask: GET /v1/payments/orders/{json:/orderId}
            # IN_PROGRESS matches neither way, so Sluice asks again.
            executed: {status: 200, json: {/status: [DONE, WAITING_FOR_DEPOSIT, CANCELED, PARTIAL_CANCELED]}}
            # The answer is the same Payment object that a confirmation gives.
            replay: true
            not-executed:
              - {status: 404, json: {/code: NOT_FOUND_PAYMENT}}
              - {status: 200, json: {/status: [ABORTED, EXPIRED]}}
            not-executed-after: 10min
      # One payment may have several partial refunds, so each needs a key from its caller.
      - match: POST /v1/payments/{payment}/cancel
        one-at-a-time: cancel-{payment}
        idempotency:
          required: true
          keep: 15d
          release-on: *nothing-done
          partner-header: Idempotency-Key
          # Keeps a refund's key apart from a confirmation's at Toss too.
          partner-key: cancel-{key}
          partner-dedupes: 14d
      - match: GET /v1/payments/{payment}
        priority: low
