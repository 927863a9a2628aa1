# Prometheus alert rules. Test them with: promtool test rules monitoring/alerts-test.yaml
groups:
  - name: sluice
    rules:
      - alert: SluiceGone
        expr: absent(sluice_config_valid)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of Sluice is being scraped.
          runbook_url: docs/runbook.md#sluicegone

      - alert: SluiceUnknownOutcome
        expr: max by (job, upstream) (sluice_unknown_outcomes) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A keyed call to {{ $labels.upstream }} waits for an operator.
          runbook_url: docs/runbook.md#sluiceunknownoutcome

      - alert: SluiceLimitNearlyUsed
        expr: |
          max by (job, upstream, route, limit) (
            avg_over_time(sluice_limit_used{limit!~".* shadow"}[5m]) / sluice_limit_allowed
          ) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.upstream }} is above 90% of {{ $labels.limit }}."
          runbook_url: docs/runbook.md#sluicelimitnearlyused

      - alert: SluiceRefusingCalls
        expr: |
          sum by (job, upstream, error) (rate(sluice_refusals_total{
            error=~"rate-limited|no-headroom|overloaded|state-unavailable|upstream-(unreachable|broke|timeout)"
          }[5m]))
          / on (job, upstream) group_left sum by (job, upstream) (rate(sluice_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of calls to {{ $labels.upstream }} end as {{ $labels.error }}.
          runbook_url: docs/runbook.md#sluicerefusingcalls

      - alert: SluiceUpstreamPaused
        expr: max by (job, upstream) (sluice_upstream_paused) == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.upstream }} is paused."
          runbook_url: docs/runbook.md#sluiceupstreampaused

      - alert: SluicePartnerFailing
        expr: max by (job, upstream) (sluice_diagnosis{code="partner-failing", severity="critical"}) == 1
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.upstream }} keeps failing its calls."
          runbook_url: docs/runbook.md#sluicepartnerfailing

      - alert: SluiceBreakerOpen
        expr: |
          count by (job, upstream, route) (increase(sluice_breaker_openings_total[2m]) > 0 or sluice_breaker_state == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.upstream }} keeps failing, and its breaker is open."
          runbook_url: docs/runbook.md#sluicebreakeropen

      - alert: SluiceCertificateExpiring
        expr: min by (job, upstream) (sluice_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels.upstream }}The client certificate of {{ . }}{{ else }}The top-level tls certificate{{ end }}
            expires within 14 days, or has expired.
          runbook_url: docs/runbook.md#sluicecertificateexpiring

      - alert: SluiceRedisAway
        expr: min by (job) (sluice_redis_up{redis="state"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica has lost the state Redis, and refuses keyed calls.
          runbook_url: docs/runbook.md#sluiceredisaway

      - alert: SluiceCacheRedisAway
        expr: |
          min by (job) (sluice_redis_up{redis="cache"}) == 0
          unless min by (job) (sluice_redis_up{redis="state"}) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A replica has lost the cache's Redis.
          runbook_url: docs/runbook.md#sluicecacheredisaway

      - alert: SluiceRedisSlow
        expr: |
          histogram_quantile(0.9, sum by (job, redis, le) (rate(sluice_redis_command_duration_seconds_bucket[5m]))) > 0.025
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A tenth of commands to the {{ $labels.redis }} Redis take over 25 ms.
          runbook_url: docs/runbook.md#sluiceredisslow

      - alert: SluiceRedisNearlyFull
        expr: max by (job) (sluice_redis_memory_used_bytes{redis="state"} / (sluice_redis_memory_max_bytes > 0)) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The state Redis has used over 90% of its memory.
          runbook_url: docs/runbook.md#sluiceredisnearlyfull

      - alert: SluiceRedisEvicting
        expr: max by (job) (increase(sluice_redis_evicted_keys_total{redis="state"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: The state Redis evicts keys, which may include payment records.
          runbook_url: docs/runbook.md#sluiceredisevicting

      - alert: SluiceRedisUnsafe
        expr: max by (job) (sluice_redis_warnings) > 0 and on (job) sluice_unknown_outcomes
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The state Redis holds payment records, and may evict them or lose them in a restart.
          runbook_url: docs/runbook.md#sluiceredisunsafe

      - alert: SluiceStateLost
        expr: max by (job) (increase(sluice_state_losses_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Redis lost state, and the replicas wrote back what they remembered.
          runbook_url: docs/runbook.md#sluicestatelost

      - alert: SluicePostgresAway
        expr: min by (job) (sluice_postgres_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A replica cannot use PostgreSQL, and refuses keyed calls.
          runbook_url: docs/runbook.md#sluicepostgresaway

      - alert: SluiceCannotDecrypt
        expr: max by (job) (increase(sluice_decryption_failures_total[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: A replica lacks the secret key of stored records.
          runbook_url: docs/runbook.md#sluicecannotdecrypt

      - alert: SluiceRecordsForgotten
        expr: max by (job) (increase(sluice_records_forgotten_total[10m])) > 0
        labels: {severity: info}
        annotations:
          summary: Some payment records are now in Redis alone.
          runbook_url: docs/runbook.md#sluicerecordsforgotten

      - alert: SluiceSeatAbsent
        expr: max by (job) (sluice_seats{state="absent"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A replica has crashed or lost Redis, and its share of each limit is withheld.
          runbook_url: docs/runbook.md#sluiceseatabsent

      - alert: SluiceHeadroomNearlyUsed
        expr: |
          sum by (job, upstream) (rate(sluice_headroom_spent_total[2m]))
          >= 0.8 * sum by (job, upstream) (sluice_headroom_share)
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: Cache misses use over 80% of the headroom of {{ $labels.upstream }}.
          runbook_url: docs/runbook.md#sluiceheadroomnearlyused

      - alert: SluiceHeadroomProbeDown
        expr: min by (job, upstream) (sluice_headroom_probe_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The load on the database of {{ $labels.upstream }} cannot be read.
          runbook_url: docs/runbook.md#sluiceheadroomprobedown

      - alert: SluiceRefreshesFailing
        expr: |
          sum by (job, upstream) (rate(sluice_cache_refresh_failures_total[5m]))
          / sum by (job, upstream) (rate(sluice_cache_refreshes_total[5m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Most refreshes of {{ $labels.upstream }} fail, so its answers grow stale.
          runbook_url: docs/runbook.md#sluicerefreshesfailing

      - alert: SluicePolicyRejected
        expr: min by (job) (sluice_config_valid) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The policy file was rejected, and a replica that restarts will not start.
          runbook_url: docs/runbook.md#sluicepolicyrejected
