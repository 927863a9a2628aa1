# yaml-language-server: $schema=../docs/sluice.schema.json
#
# GitHub's REST API with one token: 5000 calls an hour, 100 at once, and 900 points a minute, where a read is one
# point and a write five. Creating content is held to 80 calls a minute and 500 an hour.
version: 1

upstreams:
  github:
    url: https://api.github.com
    headers:
      Authorization: Bearer ${GITHUB_TOKEN}
    limits:
      - 5000/h
      - 900/min
      # Not GitHub's. It smooths bursts, and keeps calls flowing if Redis is lost.
      - 30/s
    concurrency: 100
    max-wait: 30s
    pause-on:
      # The hour's allowance is spent, perhaps by another user of the token.
      - status: [403, 429]
        header: "x-ratelimit-remaining: 0"
        until-header: x-ratelimit-reset
      # Lasts as long as Retry-After says, or else a minute.
      - status: [403, 429]
        body: secondary rate limit
        for: 1min
    routes:
      # A cost is taken from every limit, the hourly one too, which errs on the safe side.
      - match: POST,PUT,PATCH,DELETE /**
        name: write
        cost: 5
        limits: [400/min, 2500/h] # 80 and 500 calls, at five slots each
      # GitHub's own Cache-Control and ETag decide what is kept.
      - match: GET /**
        name: read
        cache: on
