openapi: 3.1.0
info:
  title: Sluice admin API
  version: "1"
  description: >-
    Any replica answers on its admin port. Every change is recorded as an event. A body is one JSON object of at most
    64 KiB, whatever its Content-Type. Later releases may add fields to any answer.
servers:
  - url: /
security:
  - token: []
  - signIn: []
  - {}
tags:
  - name: State
  - name: Actions
  - name: Payments
  - name: Records
  - name: Sign-in
paths:
  /admin/status:
    get:
      operationId: status
      tags: [State]
      summary: This replica's state
      description: Read from memory, so it answers while Redis is away.
      responses:
        "200":
          description: The status.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Problem"}
  /admin/overview:
    get:
      operationId: overview
      tags: [State]
      summary: All replicas together, with a diagnosis
      description: What the console shows. It waits up to 700 ms for the other replicas.
      parameters:
        - name: seconds
          in: query
          description: How far back the series go. At least 10 are given.
          schema: {type: integer, minimum: 1, maximum: 300, default: 10}
      responses:
        "200":
          description: The overview.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: {$ref: "#/components/responses/Problem"}
  /admin/replicas/{id}:
    delete:
      operationId: freeSeat
      tags: [Actions]
      summary: Free a dead replica's seat
      description: >-
        Only for a process that has ended: one that is merely cut off from Redis goes on using its share. Answers 409
        while the replica is present, 404 if it has no seat, and 503 while Redis is away.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200":
          description: Its share goes to the others.
          content:
            application/json:
              schema:
                type: object
                required: [freed]
                properties:
                  freed: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/pause:
    post:
      operationId: pause
      tags: [Actions]
      summary: Pause an upstream on every replica
      parameters:
        - $ref: "#/components/parameters/Upstream"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [for]
              additionalProperties: false
              properties:
                for: {type: string, description: A duration of at most 30d., examples: [30min]}
      responses:
        "200":
          description: It is paused.
          content:
            application/json:
              schema:
                type: object
                required: [upstream, paused-ms, shared]
                properties:
                  upstream: {type: string}
                  paused-ms: {type: integer}
                  shared: {$ref: "#/components/schemas/Shared"}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/resume:
    post:
      operationId: resume
      tags: [Actions]
      summary: End an upstream's pauses on every replica
      parameters:
        - $ref: "#/components/parameters/Upstream"
      responses:
        "200":
          description: It is not paused.
          content:
            application/json:
              schema:
                type: object
                required: [upstream, shared]
                properties:
                  upstream: {type: string}
                  shared: {$ref: "#/components/schemas/Shared"}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/purge:
    post:
      operationId: purge
      tags: [Actions]
      summary: Purge cached answers
      parameters:
        - $ref: "#/components/parameters/Upstream"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              minProperties: 1
              maxProperties: 1
              additionalProperties: false
              properties:
                path: {type: string, description: What follows the upstream's name in a call.}
                tag: {type: string}
                all: {type: boolean, const: true}
            example: {path: /products/1}
      responses:
        "200":
          description: They are purged.
          content:
            application/json:
              schema:
                type: object
                required: [upstream, purged, shared]
                properties:
                  upstream: {type: string}
                  purged: {type: string, enum: [path, tag, all]}
                  shared: {$ref: "#/components/schemas/Shared"}
                  note: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/unknown-outcomes:
    get:
      operationId: unknownOutcomes
      tags: [Payments]
      summary: Keyed calls that may have been sent
      description: Oldest first. Answers 503 while Redis is away.
      parameters:
        - $ref: "#/components/parameters/Upstream"
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [total, unknown-outcomes]
                properties:
                  total: {type: integer}
                  unknown-outcomes: {type: array, items: {$ref: "#/components/schemas/UnknownOutcome"}}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/unknown-outcomes/{id}/resolve:
    post:
      operationId: resolve
      tags: [Payments]
      summary: Record what the partner did with a call
      description: >-
        `not-executed` frees the key, so the next call with it is sent. Repeating a resolution is harmless. Answers 409
        if a call with the key is under way or it was settled the other way.
      parameters:
        - $ref: "#/components/parameters/Upstream"
        - {name: id, in: path, required: true, description: "From the list; not the key.", schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [outcome]
              additionalProperties: false
              properties:
                outcome: {$ref: "#/components/schemas/Outcome"}
      responses:
        "200":
          description: It is recorded.
          content:
            application/json:
              schema:
                type: object
                required: [id, outcome]
                properties:
                  id: {type: string}
                  outcome: {$ref: "#/components/schemas/Outcome"}
        default: {$ref: "#/components/responses/Problem"}
  /admin/usage:
    get:
      operationId: usage
      tags: [Records]
      summary: Daily counts and rankings of all replicas
      description: Days are in UTC, and are kept for 40 days. Other replicas' counts lag by up to two seconds.
      parameters:
        - {name: from, in: query, description: The first day., schema: {type: string, format: date}}
        - {name: to, in: query, description: The last day., schema: {type: string, format: date}}
        - {name: upstream, in: query, description: Only this one., schema: {type: string}}
        - name: top
          in: query
          description: The length of each ranking.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 20}
        - name: format
          in: query
          description: Without it, the Accept header decides.
          schema: {type: string, enum: [json, csv]}
        - name: table
          in: query
          description: The table that a CSV holds.
          schema: {type: string, enum: [counts, callers, routes, entries, distinct], default: counts}
      responses:
        "200":
          description: The usage.
          headers:
            Sluice-Partial: {schema: {$ref: "#/components/schemas/Partial"}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Usage"}}
            text/csv: {schema: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /admin/events:
    get:
      operationId: events
      tags: [Records]
      summary: The event log of all replicas
      description: Newest first, or oldest first with `after`. For the next page, pass `next` in the same parameter.
      parameters:
        - {name: after, in: query, description: "An event's id, or 0 for the start.", schema: {type: string}}
        - {name: before, in: query, description: An event's id., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [events, next, partial]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next: {type: [string, "null"], description: Null on the last page.}
                  partial: {$ref: "#/components/schemas/Partial"}
        default: {$ref: "#/components/responses/Problem"}
  /admin/login-links:
    post:
      operationId: makeLink
      tags: [Sign-in]
      summary: Make a link that signs one browser in to the console
      security:
        - token: []
        - {}
      responses:
        "200":
          description: The link, for the host name that this request used.
          content:
            application/json:
              schema:
                type: object
                required: [url, expires-in-ms]
                properties:
                  url: {type: string, format: uri}
                  expires-in-ms: {type: integer}
        default: {$ref: "#/components/responses/Problem"}
  /admin/sign-out:
    post:
      operationId: signOut
      tags: [Sign-in]
      summary: End the cookie's sign-in on every replica
      responses:
        "204": {description: It has ended.}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: SLUICE_ADMIN_TOKEN. While that is unset, no credential is needed and only a loopback bind answers.
    signIn: {type: apiKey, in: cookie, name: sluice-sign-in, description: Set by a link.}
  parameters:
    Upstream: {name: name, in: path, required: true, description: An upstream of the policy., schema: {type: string}}
  responses:
    Problem:
      description: The call was refused.
      content:
        application/problem+json:
          schema:
            type: object
            required: [title, status, code, detail]
            properties:
              title: {type: string}
              status: {type: integer}
              code:
                type: string
                enum:
                  [bad-request, unauthorized, forbidden, not-found, unknown-upstream, conflict, body-too-large,
                   state-unavailable]
              detail: {type: string, description: What is wrong and what to do about it.}
  schemas:
    Shared: {type: boolean, description: "False while Redis is away: it holds on this replica, and the others follow."}
    Partial: {type: boolean, description: True if this may lack what other replicas have seen.}
    Outcome: {type: string, enum: [executed, not-executed]}
    Mode: {type: string, enum: [redis, single-node]}
    SeatState: {type: string, enum: [present, absent, unrestored]}
    BreakerState: {type: string, enum: [closed, open, half-open]}
    LimitState:
      type: string
      enum: [memory, shared, settling, share, unavailable]
      description: Where this replica's slots come from.
    Pause:
      type: [object, "null"]
      properties:
        remaining-ms: {type: integer}
    Concurrency:
      type: [object, "null"]
      properties:
        limit: {type: integer}
        in-flight: {type: integer, description: Over all replicas.}
    Counters: {type: object, additionalProperties: {type: integer}}
    Status:
      type: object
      required: [replica, mode, config, replicas, upstreams]
      additionalProperties: true
      properties:
        replica: {type: string}
        mode: {$ref: "#/components/schemas/Mode"}
        config:
          type: object
          required: [hash, error]
          properties:
            hash: {type: string, description: Of the policy in force.}
            error: {type: [string, "null"], description: "Why the last file was rejected, with its line."}
            warnings: {type: array, items: {type: string}}
        replicas:
          type: array
          items:
            type: object
            additionalProperties: true
            properties:
              id: {type: string}
              state: {$ref: "#/components/schemas/SeatState"}
              share: {type: number, description: Its part of each limit while Redis is away.}
              self: {type: boolean}
        redis: {$ref: "#/components/schemas/Redises"}
        cache:
          type: object
          additionalProperties: true
          properties:
            l1-bytes: {type: integer}
            l1-max-bytes: {type: integer}
            l1-entries: {type: integer}
        records:
          type: object
          description: The idempotency records that this replica could write back.
          additionalProperties: true
          properties:
            in-memory: {type: integer}
            memory-bytes: {type: integer}
            max-memory-bytes: {type: integer}
            forgotten: {type: integer}
            unsaved: {type: integer}
        upstreams: {type: object, additionalProperties: {$ref: "#/components/schemas/UpstreamStatus"}}
    Redises:
      type: [object, "null"]
      description: Absent or null in single-node mode.
      properties:
        state: {$ref: "#/components/schemas/Redis"}
        cache: {$ref: "#/components/schemas/Redis"}
    Redis:
      type: object
      description: In a Cluster, memory is that of the fullest primary.
      required: [reachable, breaker]
      additionalProperties: true
      properties:
        reachable: {type: boolean}
        breaker: {$ref: "#/components/schemas/BreakerState"}
        error: {type: [string, "null"]}
        latency-ms: {type: number}
        topology: {type: string}
        primaries:
          type: array
          items:
            type: object
            additionalProperties: true
            properties:
              address: {type: [string, "null"]}
              reachable: {type: boolean}
              breaker: {$ref: "#/components/schemas/BreakerState"}
        warnings: {type: array, items: {type: string}}
        version: {type: string}
        memory-bytes: {type: integer}
        maxmemory-bytes: {type: integer, description: 0 for none.}
        evictions: {type: integer}
        policy: {type: string, description: Its maxmemory-policy.}
        aof: {type: boolean}
        same-as-state: {type: boolean}
    UpstreamStatus:
      type: object
      description: The part of a feature that the upstream does not use is absent.
      additionalProperties: true
      properties:
        state: {$ref: "#/components/schemas/LimitState"}
        share: {type: number}
        limits:
          type: array
          items:
            type: object
            additionalProperties: true
            properties:
              limit: {type: string, examples: [50/s]}
              route: {type: [string, "null"]}
              per: {type: [string, "null"]}
              count: {type: integer}
              window-ms: {type: integer}
              used: {type: integer, description: "By all replicas, when this one last looked; with per, by the busiest value."}
              shadow: {type: boolean}
        queue:
          type: object
          properties:
            waiting: {type: integer}
            max: {type: integer}
        pause: {$ref: "#/components/schemas/Pause"}
        paused-keys: {type: integer}
        concurrency: {$ref: "#/components/schemas/Concurrency"}
        breakers:
          type: array
          items:
            type: object
            properties:
              route: {type: [string, "null"]}
              state: {$ref: "#/components/schemas/BreakerState"}
        unknown-outcomes: {type: integer, description: Over all replicas.}
        waiting-for-key-or-lock: {type: integer}
        cache:
          type: object
          additionalProperties: true
          properties:
            reads: {$ref: "#/components/schemas/Counters"}
            hit-rate: {type: [number, "null"], description: Over the last 10 seconds.}
            amplification: {type: number, description: How many times its load the origin would get without the cache.}
            refresh-failures: {type: integer}
            pending-purges: {type: integer}
        headroom:
          type: object
          description: Rates are per second.
          additionalProperties: true
          properties:
            source: {type: string, enum: [fixed, postgres, prometheus]}
            capacity: {type: number}
            load: {type: [number, "null"]}
            budget: {type: number, description: For all replicas.}
            share: {type: number, description: For this replica.}
            used: {type: number}
            spent: {type: integer}
            refused: {type: integer}
            waiting: {type: integer}
            in-flight: {type: integer}
            probe-error: {type: [string, "null"]}
        traffic:
          type: object
          description: This replica's totals since it started.
          properties:
            calls: {type: integer}
            sent: {type: integer}
            partner-errors: {type: integer}
            waited-ms: {type: integer}
            refused: {$ref: "#/components/schemas/Counters"}
            cache: {$ref: "#/components/schemas/Counters"}
            callers: {$ref: "#/components/schemas/Counters"}
    Overview:
      type: object
      required: [time, replica, mode, partial, replicas, upstreams, diagnosis, series]
      properties:
        time: {type: string, format: date-time}
        needs-sign-in: {type: boolean}
        replica: {type: string}
        mode: {$ref: "#/components/schemas/Mode"}
        partial: {$ref: "#/components/schemas/Partial"}
        replicas:
          type: array
          items:
            type: object
            required: [id, self, reporting]
            properties:
              id: {type: string}
              self: {type: boolean}
              reporting: {type: boolean, description: Whether its calls are counted here.}
              state: {$ref: "#/components/schemas/SeatState"}
              share: {type: number}
              policy-hash: {type: string}
              policy-error: {type: [string, "null"]}
        redis: {$ref: "#/components/schemas/Redises"}
        upstreams: {type: object, additionalProperties: {$ref: "#/components/schemas/UpstreamOverview"}}
        diagnosis:
          type: array
          description: Worst first, and never empty.
          items:
            type: object
            required: [severity, text]
            properties:
              severity: {type: string, enum: [critical, warning, note, ok]}
              section: {type: [string, "null"], description: The part of the console that tells more.}
              upstream: {type: [string, "null"]}
              text: {type: string}
        series:
          type: object
          description: One number for each second from `from` to `to`, since 1970. A missing series is all zeros.
          properties:
            from: {type: integer}
            to: {type: integer}
            values: {type: object, additionalProperties: {type: array, items: {type: integer}}}
    UpstreamOverview:
      type: object
      properties:
        state: {$ref: "#/components/schemas/LimitState"}
        limits:
          type: array
          items:
            type: object
            properties:
              label: {type: string}
              count: {type: integer}
              used: {type: integer}
              part: {type: number, description: The part that has lately been spent.}
              shadow: {type: boolean}
        tightest:
          type: [object, "null"]
          description: The limit, or the headroom, with the largest part.
          properties:
            label: {type: string}
            part: {type: number}
        waiting: {type: integer}
        concurrency: {$ref: "#/components/schemas/Concurrency"}
        pause: {$ref: "#/components/schemas/Pause"}
        paused-keys: {type: integer}
        breaker: {type: [string, "null"], description: The worst of any replica and route.}
        cached: {type: boolean}
        headroom:
          type: [object, "null"]
          properties:
            label: {type: string}
            allowed: {type: number}
            used: {type: number}
            part: {type: number}
            probe-error: {type: [string, "null"]}
        unknown-outcomes: {type: integer}
    UnknownOutcome:
      type: object
      required: [id, key, route, call-id, sent-at]
      properties:
        id: {type: string}
        key: {type: string, description: As the caller sent it.}
        caller: {type: [string, "null"]}
        route: {type: string}
        call-id: {type: string}
        sent-at: {type: string, format: date-time}
    Event:
      type: object
      required: [id, time, replica, kind, text]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        replica: {type: string}
        kind: {type: string, examples: [pause]}
        upstream: {type: [string, "null"]}
        text: {type: string}
    Usage:
      type: object
      required: [partial, totals, counts, callers, routes, entries, distinct]
      properties:
        partial: {$ref: "#/components/schemas/Partial"}
        totals: {$ref: "#/components/schemas/Counters"}
        counts:
          type: array
          items:
            type: object
            properties:
              day: {type: string, format: date}
              upstream: {type: string}
              route: {type: [string, "null"]}
              caller: {type: [string, "null"]}
              calls: {type: integer, description: Received from callers.}
              sent: {type: integer, description: "Written to the partner, with retries and refreshes."}
              refused: {type: integer, description: Answered with a Sluice-Error.}
              partner-errors: {type: integer, description: Answered with the partner's own 5xx.}
              cache-hits: {type: integer}
        callers:
          type: array
          items:
            type: object
            properties:
              upstream: {type: string}
              caller: {type: [string, "null"]}
              calls: {type: integer}
        routes:
          type: array
          items:
            type: object
            properties:
              upstream: {type: string}
              route: {type: [string, "null"]}
              calls: {type: integer}
        entries:
          type: array
          items:
            type: object
            properties:
              upstream: {type: string}
              entry: {type: string, description: The hash of the cache key.}
              route: {type: [string, "null"]}
              hits: {type: integer}
        distinct:
          type: array
          description: Estimates, with a standard error of about 1%.
          items:
            type: object
            properties:
              day: {type: string, format: date}
              upstream: {type: string}
              per-values: {type: integer}
              cache-keys: {type: integer}
