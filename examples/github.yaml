# yaml-language-server: $schema=../docs/sluice.schema.json
#
# GitHub's REST API with one personal token: 5000 calls an hour, 100 at once, and 900 points a minute, where most reads
# are one point and most writes five. Creating content is held to 80 calls a minute and 500 an hour, search to 30 a
# minute, and code search to 10. docs/sdks.md shows how to connect Octokit.
version: 1

callers:
  release-bot:
    token: ${RELEASE_BOT_TOKEN}

upstreams:
  github:
    url: https://api.github.com
    headers:
      Authorization: Bearer ${GITHUB_TOKEN}
    # Octokit follows Link to the next page, which would otherwise pass around the limits.
    rewrite-links: true
    # Octokit reads application/json, but not application/problem+json.
    refusal:
      json: {message: "{message}", code: "{error}"}
    limits:
      # GitHub leaves out searches and 304s. Sluice counts them, which errs on the safe side.
      - {rate: 5000/h, cost: 1}
      # GitHub counts points for each endpoint. One count for all errs on the safe side too.
      - 900/min
      # Not GitHub's. It smooths bursts.
      - 30/s
    concurrency: 100
    max-wait: 30s
    pause-on:
      # Lasts as long as Retry-After says, or else a minute.
      - status: [403, 429]
        body: secondary rate limit
        for: 1min
      # Search and code search each have an allowance of their own, so only that route waits for it.
      - &search-spent
        status: [403, 429]
        header: "x-ratelimit-resource: search"
        body: rate limit
        until-header: x-ratelimit-reset
        scope: route
      - <<: *search-spent
        header: "x-ratelimit-resource: code_search"
      # The hour's allowance is spent, perhaps by another user of the token.
      - status: [403, 429]
        header: "x-ratelimit-remaining: 0"
        until-header: x-ratelimit-reset
    routes:
      - match: POST,PUT,PATCH,DELETE /**
        name: write
        cost: 5
        limits:
          - {rate: 80/min, cost: 1}
          - {rate: 500/h, cost: 1}
        # GitHub has no idempotency of its own, so a retried write with no Idempotency-Key would be done twice.
        idempotency:
          release-on: [401, 403, 429]
      - match: GET /search/code
        limits: [10/min]
      - match: GET /search/**
        limits: [30/min]
      # GitHub marks its answers private. Their own max-age and ETag decide how long they are kept.
      - match: GET /**
        name: read
        cache:
          private: true
