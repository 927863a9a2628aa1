# yaml-language-server: $schema=../docs/sluice.schema.json
#
# Stripe in live mode: 100 calls a second for the account (25 in a sandbox), 50 at once, and 25 a second for most
# endpoints. Stripe changes these, and can raise an account's: compare https://docs.stripe.com/rate-limits.
# docs/sdks.md shows how to connect stripe-java and stripe-node.
version: 1

callers:
  checkout:
    # The SDK is given this as its API key, and never holds Stripe's.
    token: ${CHECKOUT_TOKEN}

upstreams:
  stripe:
    url: https://api.stripe.com
    # stripe-node takes a host but no path. Make this name resolve to Sluice.
    hosts: [stripe.sluice]
    headers:
      Authorization: Bearer ${STRIPE_SECRET_KEY}
    # Stripe's SDKs read the error as an object, and obey this header.
    refusal:
      json:
        error: {type: api_error, code: "{error}", message: "{message}"}
      headers:
        Stripe-Should-Retry: "{retry}"
    limits: [100/s]
    concurrency: 50
    reserve: 20%
    pause-on:
      # This 429 is about one busy object, not about the rate.
      - {status: 429, json: {/error/code: lock_timeout}, for: 0}
      # These are about one endpoint or one object. Any other 429 pauses the whole upstream.
      - {status: 429, header: "Stripe-Rate-Limited-Reason: endpoint-rate", scope: route}
      - {status: 429, header: "Stripe-Rate-Limited-Reason: endpoint-concurrency", scope: route}
      - {status: 429, header: "Stripe-Rate-Limited-Reason: resource-specific", per: "path:intent"}
    routes:
      - match: POST /v1/payment_intents
        priority: high
        limits: [25/s]
        idempotency: &keyed
          required: true
          # Stripe keeps keys for each account.
          per: header:Stripe-Account
          # It remembers a key for a day. Within that time, a call whose outcome is unknown can be sent again.
          partner-dedupes: 23h
      - match: POST /v1/payment_intents/{intent}/confirm
        priority: high
        limits: [25/s]
        idempotency: *keyed
      # Each PaymentIntent takes 1000 updates an hour.
      - match: POST /v1/payment_intents/{intent}
        limits:
          - 25/s
          - rate: 1000/h
            per: path:intent
        idempotency: *keyed
      - match: POST /v1/refunds
        limits: [25/s]
        idempotency: *keyed
      - match: POST /v1/payouts
        limits: [15/s]
        idempotency: *keyed
      # The SDKs put a key on every POST. The other endpoints share one endpoint's rate, which errs on the safe side.
      - match: POST /**
        name: other-writes
        limits: [25/s]
        idempotency:
          <<: *keyed
          required: false
      - match: GET /v1/*/search
        priority: low
        limits: [20/s]
      - match: GET /v1/prices/{price}
        limits: [25/s]
        cache:
          ttl: 5min
          stale-if-error: 1h
          vary: [Stripe-Version]
      - match: /**
        name: other
        limits: [25/s]
