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
          description: How far back the series go. At least 30 are given.
          schema: {type: integer, minimum: 1, maximum: 300, default: 30}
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
                  remaining-ms: {type: integer, description: Of the pause that is now in force.}
                  changed: {type: boolean, description: False if a longer pause was in force.}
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
                  changed: {type: boolean, description: False if this replica knew of no pause.}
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
                  cacheable: {type: boolean, description: False if no cached route could hold what was named.}
                  shared: {$ref: "#/components/schemas/Shared"}
                  note: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/deferred-calls:
    get:
      operationId: deferredCalls
      tags: [Payments]
      summary: Deferred calls that have not been sent
      description: Route by route, each in its order. Answers 503 while the records cannot be reached.
      parameters:
        - $ref: "#/components/parameters/Upstream"
        - {name: route, in: query, description: Only those of the route with this name., schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [total, calls]
                properties:
                  total: {type: integer}
                  calls: {type: array, items: {$ref: "#/components/schemas/DeferredCall"}}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/deferred-calls/withdraw:
    post:
      operationId: withdrawMany
      tags: [Payments]
      summary: Withdraw up to 1,000 deferred calls, and free their keys
      parameters:
        - $ref: "#/components/parameters/Upstream"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ids]
              additionalProperties: false
              properties:
                ids: {type: array, minItems: 1, maxItems: 1000, items: {type: string}}
      responses:
        "200":
          description: A result for each id.
          content:
            application/json:
              schema:
                type: object
                required: [withdrawn, results]
                properties:
                  withdrawn: {type: integer}
                  results:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: string}
                        result: {enum: [withdrawn, in-progress, not-found, state-unavailable]}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/deferred-calls/{id}:
    delete:
      operationId: withdraw
      tags: [Payments]
      summary: Withdraw one deferred call, and free its key
      description: Answers 409 if the call may have been sent.
      parameters:
        - $ref: "#/components/parameters/Upstream"
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "204": {description: It will not be sent.}
        default: {$ref: "#/components/responses/Problem"}
  /admin/upstreams/{name}/unknown-outcomes:
    get:
      operationId: unknownOutcomes
      tags: [Payments]
      summary: Keyed calls that may have been sent
      description: Oldest first. Answers 503 while Redis is away.
      parameters:
        - $ref: "#/components/parameters/Upstream"
        - {name: key, in: query, description: Only those with this key as it was sent., schema: {type: string}}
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
  /admin/upstreams/{name}/unknown-outcomes/resolve:
    post:
      operationId: resolveMany
      tags: [Payments]
      summary: Record what the partner did with up to 1,000 calls
      description: Takes either `keys` or `ids`. Each has its own result, and one that fails does not stop the others.
      parameters:
        - $ref: "#/components/parameters/Upstream"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [outcome]
              additionalProperties: false
              properties:
                keys: {type: array, minItems: 1, maxItems: 1000, items: {type: string}}
                ids: {type: array, minItems: 1, maxItems: 1000, items: {type: string}}
                outcome: {$ref: "#/components/schemas/Outcome"}
                note: {type: string, maxLength: 500}
                answer: {$ref: "#/components/schemas/AttachedAnswer"}
      responses:
        "200":
          description: A result for each.
          content:
            application/json:
              schema:
                type: object
                required: [outcome, resolved, results]
                properties:
                  outcome: {$ref: "#/components/schemas/Outcome"}
                  resolved: {type: integer}
                  results:
                    type: array
                    items:
                      type: object
                      required: [result]
                      properties:
                        key: {type: string}
                        id: {type: string}
                        result:
                          type: string
                          enum: [resolved, not-found, ambiguous, in-progress, settled-otherwise, state-unavailable]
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
                note: {type: string, maxLength: 500}
                answer: {$ref: "#/components/schemas/AttachedAnswer"}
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
  /admin/calls/{id}:
    get:
      operationId: call
      tags: [Records]
      summary: Why a call was refused, or ended unknown
      description: Each running replica remembers its last 10,000 of either kind, and any replica asks the others.
      parameters:
        - {name: id, in: path, required: true, description: The answer's Sluice-Call-Id., schema: {type: string}}
      responses:
        "200":
          description: The call.
          content:
            application/json:
              schema:
                type: object
                required: [call-id, replica, time, status, outcome, wait-ms, took-ms, attempts]
                properties:
                  call-id: {type: string}
                  replica: {type: string}
                  time: {type: string, format: date-time, description: When it arrived.}
                  upstream: {type: [string, "null"]}
                  route: {type: [string, "null"], description: Null if it was refused before it had one.}
                  caller: {type: [string, "null"]}
                  method: {type: string}
                  priority: {type: string, enum: [high, normal, low]}
                  status: {type: integer}
                  outcome: {type: string, enum: [not-sent, unknown]}
                  error: {type: [string, "null"], description: "Its Sluice-Error; null for a partner's own answer."}
                  detail: {type: [string, "null"], description: The rule that held it.}
                  limit: {type: [string, "null"], description: "The limit that refused it, if one did."}
                  retry-after-ms: {type: integer}
                  cache: {type: [string, "null"]}
                  wait-ms: {type: integer, description: "For a slot, a lock or a duplicate's answer."}
                  took-ms: {type: number}
                  attempts:
                    type: array
                    items:
                      type: object
                      properties:
                        after-ms: {type: integer, description: From the call's arrival.}
                        took-ms: {type: integer}
                        outcome: {type: string, enum: [answered, not-sent, unknown]}
                        status: {type: [integer, "null"]}
                        error: {type: [string, "null"]}
                        detail: {type: [string, "null"]}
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
        - {name: upstream, in: query, description: "One or more, with commas between.", schema: {type: string}}
        - {name: kind, in: query, description: "One or more, with commas between.", schema: {type: string}}
        - {name: from, in: query, description: "An RFC 3339 time, or a day in UTC.", schema: {type: string}}
        - {name: to, in: query, description: "Likewise, and included.", schema: {type: string}}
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
      description: >-
        SLUICE_ADMIN_TOKEN, or the token of one of the policy's operators. While there is neither, no credential is
        needed and only a loopback bind answers. A read-only operator gets `forbidden` for every change.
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
        tls:
          type: object
          properties:
            certificate-expires: {type: string, description: Of the certificate that callers are shown.}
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
        postgres:
          type: object
          description: Only under SLUICE_RECORDS_URL.
          properties:
            up: {type: boolean}
            error: {type: [string, "null"]}
            version: {type: string}
            needing-redis: {type: array, items: {type: string}, description: Upstreams whose keyed calls still need Redis.}
            behind-in-redis: {type: array, items: {type: string}, description: Upstreams of which Redis may lack records.}
        encryption:
          type: object
          description: Only under SLUICE_SECRET_KEY, or once a value could not be decrypted.
          properties:
            key-ids: {type: array, items: {type: string}}
            failures: {type: integer}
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
            key-ids: {type: integer, description: Keys of the fleet that this replica knows by their ids.}
            key-ids-forgotten: {type: integer}
        upstreams: {type: object, additionalProperties: {$ref: "#/components/schemas/UpstreamStatus"}}
        diagnosis: {$ref: "#/components/schemas/Diagnosis"}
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
            flows: {type: integer, description: The callers or fair-per values that have calls waiting.}
        fair-per: {type: string}
        limits-of: {type: [string, "null"], description: The upstream whose limits and queue these are.}
        pause: {$ref: "#/components/schemas/Pause"}
        paused-keys: {type: integer}
        concurrency: {$ref: "#/components/schemas/Concurrency"}
        connection:
          type: object
          properties:
            protocol: {type: [string, "null"], description: Of the latest connection to the partner.}
            idle-timeout-ms: {type: integer, description: The estimate of how long the partner keeps an idle connection.}
            proxy: {type: [string, "null"], description: The outbound proxy's host and port.}
            certificate-expires: {type: [string, "null"], description: Of the client certificate.}
        breakers:
          type: array
          items:
            type: object
            properties:
              route: {type: [string, "null"]}
              state: {$ref: "#/components/schemas/BreakerState"}
        unknown-outcomes: {type: integer, description: "Those that wait for an operator, over all replicas."}
        reconciling: {type: integer, description: Unknown outcomes that the partner is being asked about.}
        deferred: {$ref: "#/components/schemas/DeferredBacklog"}
        lost-records: {type: integer, description: Keys of which only the id outlived a loss of data.}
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
        unanswered: {type: integer, description: Attempts that wait for a connection or for the head of an answer.}
        traffic:
          type: object
          description: This replica's totals since it started.
          properties:
            calls: {type: integer}
            sent: {type: integer}
            partner-errors: {type: integer}
            waited-ms: {type: integer}
            groups:
              type: array
              description: By route, caller, error and the limit that refused. An empty text stands for none.
              items:
                type: object
                properties:
                  route: {type: string}
                  caller: {type: string}
                  error: {type: string}
                  limit: {type: string}
                  calls: {type: integer}
                  sent: {type: integer}
            failure-streak:
              type: object
              description: The partner's failures since its last answer below 500.
              properties:
                count: {type: integer}
                error: {type: string}
                failed-ms-ago: {type: [integer, "null"]}
                answered-ms-ago: {type: [integer, "null"]}
            refused: {$ref: "#/components/schemas/Counters"}
            cache: {$ref: "#/components/schemas/Counters"}
            callers: {$ref: "#/components/schemas/Counters"}
    Overview:
      type: object
      required: [time, replica, mode, partial, replicas, upstreams, diagnosis, series]
      properties:
        time: {type: string, format: date-time}
        operator: {type: [string, "null"], description: The named operator who asked.}
        read-only: {type: boolean}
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
        tls: {type: [object, "null"], additionalProperties: true, description: As in the status.}
        diagnosis: {$ref: "#/components/schemas/Diagnosis"}
        series:
          type: object
          description: One number for each second from `from` to `to`, since 1970. A missing series is all zeros.
          properties:
            from: {type: integer}
            to: {type: integer}
            values: {type: object, additionalProperties: {type: array, items: {type: integer}}}
    Diagnosis:
      type: array
      description: Worst first, and never empty. In the status, it covers that replica's calls only.
      items:
        type: object
        required: [severity, text]
        properties:
          severity: {type: string, enum: [critical, warning, note, ok]}
          code: {type: string, examples: [partner-failing]}
          section: {type: [string, "null"], description: The part of the console that tells more.}
          upstream: {type: [string, "null"]}
          text: {type: string}
          advice: {type: [string, "null"]}
    UpstreamOverview:
      type: object
      properties:
        health:
          type: object
          description: Its worst finding, or `ok` with the code `flowing` or `idle`.
          properties:
            severity: {type: string, enum: [critical, warning, ok]}
            code: {type: string}
        recent:
          type: object
          description: Its calls on all replicas in the last `seconds`.
          properties:
            seconds: {type: integer}
            calls: {type: integer}
            sent: {type: integer}
            failed: {type: integer, description: "Timed out, broken, unreachable, or answered with a 5xx."}
            refused: {type: integer}
            callers:
              type: array
              items:
                type: object
                properties:
                  caller: {type: [string, "null"]}
                  calls: {type: integer}
                  sent: {type: integer}
                  unanswered: {type: integer}
                  refused: {$ref: "#/components/schemas/Counters"}
        limits-of: {type: string, description: The upstream whose limits and pauses apply.}
        keyed: {type: boolean}
        unanswered: {type: integer}
        reconciling: {type: integer}
        oauth: {type: [object, "null"], additionalProperties: true, description: As in the status.}
        connection: {type: [object, "null"], additionalProperties: true, description: As in the status.}
        deferred: {type: [object, "null"], additionalProperties: true, description: As in the status.}
        state: {$ref: "#/components/schemas/LimitState"}
        limits:
          type: array
          items:
            type: object
            properties:
              label: {type: string}
              count: {type: integer}
              used: {type: [integer, "null"], description: Null while the shared count cannot be read.}
              part: {type: [number, "null"], description: The part that has lately been spent.}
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
    DeferredBacklog:
      type: object
      description: The whole fleet's deferred calls, so the figures of several replicas do not add up.
      properties:
        waiting: {type: integer}
        oldest-seconds: {type: integer}
        per-second: {type: number, description: How fast the backlog has lately shrunk.}
        done-in-seconds: {type: [number, "null"]}
        callbacks: {type: integer, description: Results that are yet to be posted.}
        routes:
          type: array
          items:
            type: object
            properties:
              route: {type: string}
              waiting: {type: integer}
              oldest-seconds: {type: integer}
              stranded: {type: boolean, description: The policy has no keyed route for the oldest of them.}
    DeferredCall:
      type: object
      properties:
        id: {type: string, description: As in the call's location.}
        key: {type: string}
        caller: {type: [string, "null"]}
        route: {type: string}
        call-id: {type: string}
        priority: {enum: [high, normal, low]}
        accepted-at: {type: string, format: date-time}
        expires-at: {type: string, format: date-time}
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
        cause:
          type: [string, "null"]
          enum: [timeout, broken, inconclusive-answer, replica-lost, record-lost, null]
        per: {type: [string, "null"], description: "The key's `per` value, unless that is a credential."}
        last-ask:
          type: [object, "null"]
          properties:
            at: {type: string, format: date-time}
            status: {type: [integer, "null"], description: Null if it had no answer.}
        next-ask-at: {type: [string, "null"], format: date-time, description: Null if it waits for an operator.}
    AttachedAnswer:
      type: object
      description: What repeats get. It goes with one key, and the outcome `executed`.
      required: [status]
      additionalProperties: false
      properties:
        status: {type: integer, minimum: 200, maximum: 599}
        headers: {type: object, additionalProperties: {type: string}}
        body: {type: string}
    Event:
      type: object
      required: [id, time, replica, kind, text]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        replica: {type: string}
        kind: {type: string, examples: [pause]}
        operator: {type: [string, "null"], description: The named operator who acted.}
        count: {type: integer, description: "How often it happened, from first-time to time."}
        first-time: {type: string, format: date-time, description: Only if count is above 1.}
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
