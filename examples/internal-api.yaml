# yaml-language-server: $schema=../docs/sluice.schema.json
#
# A catalog service in front of a database that is safe up to 2000 queries a second. Cache misses may use what
# the database's other work leaves of that, and no more, even when Redis is down or empty.
version: 1

callers:
  storefront:
    token: ["${STOREFRONT_TOKEN}", "${STOREFRONT_NEXT_TOKEN}"] # both work while one replaces the other
  back-office:
    token: ${BACK_OFFICE_TOKEN}

upstreams:
  catalog:
    url: http://catalog.internal
    timeout: 3s
    max-wait: 250ms
    unmatched: refuse
    # One caller's 429 holds up no other caller.
    pause-on:
      - status: 429
        per: caller
    headroom:
      capacity: 2000/s
      # Or state it, as in "load: 850/s".
      load:
        postgres: ${CATALOG_STATS_URL}
      queries-per-call: 2
    routes:
      - match: GET /products/{id}
        cache:
          ttl: 10min
          stale-while-revalidate: 1min
          stale-if-error: 1d
          shared: true # a product looks the same to every caller
          vary: [Accept-Language]
      - match: GET /categories/{category}/products
        cache:
          ttl: 1min
          shared: true
          tags: [listings]
      # A write purges its own path; this one changes the listings too.
      - match: PUT,DELETE /products/{id}
        invalidates: [listings]
      - match: POST /exports
        priority: low
        timeout: 2min
        limits:
          - 2/s
          - rate: 100/day
            per: caller
            window: fixed
            zone: Asia/Seoul
          # Being tried out: it reports what it would hold back, and holds nothing.
          - rate: 10/min
            per: caller
            shadow: true
