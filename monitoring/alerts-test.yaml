# Each alert has a case in which it fires and a near one in which it does not. A sample is a minute.
rule_files: [alerts.yaml]
tests:
  - name: SluiceGone fires
    interval: 1m
    input_series:
      - {series: 'sluice_config_valid{job="sluice", instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - alertname: SluiceGone
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of Sluice is being scraped.
              runbook_url: docs/runbook.md#sluicegone
  - name: SluiceGone is quiet (one replica of two has gone)
    interval: 1m
    input_series:
      - {series: 'sluice_config_valid{job="sluice", instance="a"}', values: 1 1 stale}
      - {series: 'sluice_config_valid{job="sluice", instance="b"}', values: 1x30}
    alert_rule_test:
      - {alertname: SluiceGone, eval_time: 20m, exp_alerts: []}

  - name: SluiceUnknownOutcome fires
    interval: 1m
    input_series:
      - {series: 'sluice_unknown_outcomes{job="sluice", upstream="pg", instance="a"}', values: 0 1x30}
      - {series: 'sluice_unknown_outcomes{job="sluice", upstream="pg", instance="b"}', values: 0 1x30}
    alert_rule_test:
      - alertname: SluiceUnknownOutcome
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice, upstream: pg}
            exp_annotations:
              summary: A keyed call to pg waits for an operator.
              runbook_url: docs/runbook.md#sluiceunknownoutcome
  - name: SluiceUnknownOutcome is quiet (the caller's retry settles it)
    interval: 1m
    input_series:
      - {series: 'sluice_unknown_outcomes{job="sluice", upstream="pg", instance="a"}', values: 0x18 1 0x10}
    alert_rule_test:
      - {alertname: SluiceUnknownOutcome, eval_time: 20m, exp_alerts: []}

  - name: SluiceLimitNearlyUsed fires
    interval: 1m
    input_series:
      - {series: 'sluice_limit_used{job="sluice", upstream="pg", limit="50/s"}', values: 48x30}
      - {series: 'sluice_limit_allowed{job="sluice", upstream="pg", limit="50/s"}', values: 50x30}
    alert_rule_test:
      - alertname: SluiceLimitNearlyUsed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg, limit: 50/s}
            exp_annotations:
              summary: pg is above 90% of 50/s.
              runbook_url: docs/runbook.md#sluicelimitnearlyused
  - name: SluiceLimitNearlyUsed is quiet (a burst, and a shadow limit)
    interval: 1m
    input_series:
      - {series: 'sluice_limit_used{job="sluice", upstream="pg", limit="50/s"}', values: 20x17 50 50 50}
      - {series: 'sluice_limit_allowed{job="sluice", upstream="pg", limit="50/s"}', values: 50x30}
      - {series: 'sluice_limit_used{job="sluice", upstream="pg", limit="5/s shadow"}', values: 20x30}
      - {series: 'sluice_limit_allowed{job="sluice", upstream="pg", limit="5/s shadow"}', values: 5x30}
    alert_rule_test:
      - {alertname: SluiceLimitNearlyUsed, eval_time: 20m, exp_alerts: []}

  - name: SluiceRefusingCalls fires
    interval: 1m
    input_series:
      - {series: 'sluice_refusals_total{job="sluice", upstream="pg", error="rate-limited"}', values: 0+10x30}
      - {series: 'sluice_calls_total{job="sluice", upstream="pg"}', values: 0+100x30}
    alert_rule_test:
      - alertname: SluiceRefusingCalls
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg, error: rate-limited}
            exp_annotations:
              summary: Over 5% of calls to pg end as rate-limited.
              runbook_url: docs/runbook.md#sluicerefusingcalls
  - name: SluiceRefusingCalls is quiet (a few refusals, and a caller's own mistakes)
    interval: 1m
    input_series:
      - {series: 'sluice_refusals_total{job="sluice", upstream="pg", error="rate-limited"}', values: 0+1x30}
      - {series: 'sluice_refusals_total{job="sluice", upstream="pg", error="key-required"}', values: 0+50x30}
      - {series: 'sluice_calls_total{job="sluice", upstream="pg"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: SluiceRefusingCalls, eval_time: 20m, exp_alerts: []}

  - name: SluiceUpstreamPaused fires
    interval: 1m
    input_series:
      - {series: 'sluice_upstream_paused{job="sluice", upstream="pg"}', values: 0 1x30}
    alert_rule_test:
      - alertname: SluiceUpstreamPaused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg}
            exp_annotations:
              summary: pg is paused.
              runbook_url: docs/runbook.md#sluiceupstreampaused
  - name: SluiceUpstreamPaused is quiet (a short pause)
    interval: 1m
    input_series:
      - {series: 'sluice_upstream_paused{job="sluice", upstream="pg"}', values: 0x19 1}
    alert_rule_test:
      - {alertname: SluiceUpstreamPaused, eval_time: 20m, exp_alerts: []}

  - name: SluiceBreakerOpen fires
    interval: 1m
    input_series:
      - {series: 'sluice_breaker_openings_total{job="sluice", upstream="pg"}', values: 0+6x30}
      - {series: 'sluice_breaker_state{job="sluice", upstream="pg"}', values: 2x30}
    alert_rule_test:
      - alertname: SluiceBreakerOpen
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice, upstream: pg}
            exp_annotations:
              summary: pg keeps failing, and its breaker is open.
              runbook_url: docs/runbook.md#sluicebreakeropen
  - name: SluiceBreakerOpen is quiet (it opens once and closes)
    interval: 1m
    input_series:
      - {series: 'sluice_breaker_openings_total{job="sluice", upstream="pg"}', values: 0x18 1x10}
      - {series: 'sluice_breaker_state{job="sluice", upstream="pg"}', values: 0x18 1 0x10}
    alert_rule_test:
      - {alertname: SluiceBreakerOpen, eval_time: 20m, exp_alerts: []}

  - name: SluiceRedisAway fires
    interval: 1m
    input_series:
      - {series: 'sluice_redis_up{job="sluice", instance="a", redis="state"}', values: 1 0x30}
      - {series: 'sluice_redis_up{job="sluice", instance="b", redis="state"}', values: 1x30}
    alert_rule_test:
      - alertname: SluiceRedisAway
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice}
            exp_annotations:
              summary: A replica has lost the state Redis, and refuses keyed calls.
              runbook_url: docs/runbook.md#sluiceredisaway
  - name: SluiceRedisAway is quiet (a failover, and the cache's Redis)
    interval: 1m
    input_series:
      - {series: 'sluice_redis_up{job="sluice", redis="state"}', values: 1x19 0}
      - {series: 'sluice_redis_up{job="sluice", redis="cache"}', values: 0x30}
    alert_rule_test:
      - {alertname: SluiceRedisAway, eval_time: 20m, exp_alerts: []}

  - name: SluiceCacheRedisAway fires
    interval: 1m
    input_series:
      - {series: 'sluice_redis_up{job="sluice", redis="state"}', values: 1x30}
      - {series: 'sluice_redis_up{job="sluice", redis="cache"}', values: 0x30}
    alert_rule_test:
      - alertname: SluiceCacheRedisAway
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: A replica has lost the cache's Redis.
              runbook_url: docs/runbook.md#sluicecacheredisaway
  - name: SluiceCacheRedisAway is quiet (the state Redis is away too)
    interval: 1m
    input_series:
      - {series: 'sluice_redis_up{job="sluice", redis="state"}', values: 0x30}
      - {series: 'sluice_redis_up{job="sluice", redis="cache"}', values: 0x30}
    alert_rule_test:
      - {alertname: SluiceCacheRedisAway, eval_time: 20m, exp_alerts: []}

  - name: SluiceRedisSlow fires
    interval: 1m
    input_series:
      - {series: 'sluice_redis_command_duration_seconds_bucket{job="sluice", redis="state", le="0.025"}', values: 0+80x30}
      - {series: 'sluice_redis_command_duration_seconds_bucket{job="sluice", redis="state", le="0.1"}', values: 0+100x30}
      - {series: 'sluice_redis_command_duration_seconds_bucket{job="sluice", redis="state", le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - alertname: SluiceRedisSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, redis: state}
            exp_annotations:
              summary: A tenth of commands to the state Redis take over 25 ms.
              runbook_url: docs/runbook.md#sluiceredisslow
  - name: SluiceRedisSlow is quiet (one command in twenty is slow)
    interval: 1m
    input_series:
      - {series: 'sluice_redis_command_duration_seconds_bucket{job="sluice", redis="state", le="0.025"}', values: 0+95x30}
      - {series: 'sluice_redis_command_duration_seconds_bucket{job="sluice", redis="state", le="0.1"}', values: 0+100x30}
      - {series: 'sluice_redis_command_duration_seconds_bucket{job="sluice", redis="state", le="+Inf"}', values: 0+100x30}
    alert_rule_test:
      - {alertname: SluiceRedisSlow, eval_time: 20m, exp_alerts: []}

  - name: SluiceRedisNearlyFull fires
    interval: 1m
    input_series:
      - {series: 'sluice_redis_memory_used_bytes{job="sluice", redis="state"}', values: 95x30}
      - {series: 'sluice_redis_memory_max_bytes{job="sluice", redis="state"}', values: 100x30}
    alert_rule_test:
      - alertname: SluiceRedisNearlyFull
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: The state Redis has used over 90% of its memory.
              runbook_url: docs/runbook.md#sluiceredisnearlyfull
  - name: SluiceRedisNearlyFull is quiet (there is no maxmemory)
    interval: 1m
    input_series:
      - {series: 'sluice_redis_memory_used_bytes{job="sluice", redis="state"}', values: 95x30}
      - {series: 'sluice_redis_memory_max_bytes{job="sluice", redis="state"}', values: 0x30}
    alert_rule_test:
      - {alertname: SluiceRedisNearlyFull, eval_time: 20m, exp_alerts: []}

  - name: SluiceRedisEvicting fires
    interval: 1m
    input_series:
      - {series: 'sluice_redis_evicted_keys_total{job="sluice", redis="state"}', values: 0x18 3x10}
    alert_rule_test:
      - alertname: SluiceRedisEvicting
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice}
            exp_annotations:
              summary: The state Redis evicts keys, which may include payment records.
              runbook_url: docs/runbook.md#sluiceredisevicting
  - name: SluiceRedisEvicting is quiet (old evictions, and the cache's own)
    interval: 1m
    input_series:
      - {series: 'sluice_redis_evicted_keys_total{job="sluice", redis="state"}', values: 7x30}
      - {series: 'sluice_redis_evicted_keys_total{job="sluice", redis="cache"}', values: 0+9x30}
    alert_rule_test:
      - {alertname: SluiceRedisEvicting, eval_time: 20m, exp_alerts: []}

  - name: SluiceRedisUnsafe fires
    interval: 1m
    input_series:
      - {series: 'sluice_redis_warnings{job="sluice", redis="state"}', values: 1x30}
      - {series: 'sluice_unknown_outcomes{job="sluice", upstream="pg"}', values: 0x30}
    alert_rule_test:
      - alertname: SluiceRedisUnsafe
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: The state Redis holds payment records, and may evict them or lose them in a restart.
              runbook_url: docs/runbook.md#sluiceredisunsafe
  - name: SluiceRedisUnsafe is quiet (no route is keyed)
    interval: 1m
    input_series:
      - {series: 'sluice_redis_warnings{job="sluice", redis="state"}', values: 1x30}
    alert_rule_test:
      - {alertname: SluiceRedisUnsafe, eval_time: 20m, exp_alerts: []}

  - name: SluiceStateLost fires
    interval: 1m
    input_series:
      - {series: 'sluice_state_losses_total{job="sluice"}', values: 0x18 1x10}
    alert_rule_test:
      - alertname: SluiceStateLost
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: Redis lost state, and the replicas wrote back what they remembered.
              runbook_url: docs/runbook.md#sluicestatelost
  - name: SluiceStateLost is quiet (the loss is old)
    interval: 1m
    input_series:
      - {series: 'sluice_state_losses_total{job="sluice"}', values: 0 1x30}
    alert_rule_test:
      - {alertname: SluiceStateLost, eval_time: 20m, exp_alerts: []}

  - name: SluicePostgresAway fires
    interval: 1m
    input_series:
      - {series: 'sluice_postgres_up{job="sluice"}', values: 1 0x30}
    alert_rule_test:
      - alertname: SluicePostgresAway
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice}
            exp_annotations:
              summary: A replica cannot use PostgreSQL, and refuses keyed calls.
              runbook_url: docs/runbook.md#sluicepostgresaway
  - name: SluicePostgresAway is quiet (a short restart)
    interval: 1m
    input_series:
      - {series: 'sluice_postgres_up{job="sluice"}', values: 1x19 0 1x10}
    alert_rule_test:
      - {alertname: SluicePostgresAway, eval_time: 20m, exp_alerts: []}

  - name: SluiceCannotDecrypt fires
    interval: 1m
    input_series:
      - {series: 'sluice_decryption_failures_total{job="sluice"}', values: 0+5x30}
    alert_rule_test:
      - alertname: SluiceCannotDecrypt
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice}
            exp_annotations:
              summary: A replica lacks the secret key of stored records.
              runbook_url: docs/runbook.md#sluicecannotdecrypt
  - name: SluiceCannotDecrypt is quiet (a short rollout)
    interval: 1m
    input_series:
      - {series: 'sluice_decryption_failures_total{job="sluice"}', values: 0x15 5 9x15}
    alert_rule_test:
      - {alertname: SluiceCannotDecrypt, eval_time: 20m, exp_alerts: []}

  - name: SluiceRecordsForgotten fires
    interval: 1m
    input_series:
      - {series: 'sluice_records_forgotten_total{job="sluice"}', values: 0+5x30}
    alert_rule_test:
      - alertname: SluiceRecordsForgotten
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: info, job: sluice}
            exp_annotations:
              summary: Some payment records are now in Redis alone.
              runbook_url: docs/runbook.md#sluicerecordsforgotten
  - name: SluiceRecordsForgotten is quiet (no more are forgotten)
    interval: 1m
    input_series:
      - {series: 'sluice_records_forgotten_total{job="sluice"}', values: 5x30}
    alert_rule_test:
      - {alertname: SluiceRecordsForgotten, eval_time: 20m, exp_alerts: []}

  - name: SluiceSeatAbsent fires
    interval: 1m
    input_series:
      - {series: 'sluice_seats{job="sluice", state="absent"}', values: 0 1x30}
    alert_rule_test:
      - alertname: SluiceSeatAbsent
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: A replica has crashed or lost Redis, and its share of each limit is withheld.
              runbook_url: docs/runbook.md#sluiceseatabsent
  - name: SluiceSeatAbsent is quiet (a replica restarts)
    interval: 1m
    input_series:
      - {series: 'sluice_seats{job="sluice", state="absent"}', values: 0x19 1}
      - {series: 'sluice_seats{job="sluice", state="present"}', values: 3x30}
    alert_rule_test:
      - {alertname: SluiceSeatAbsent, eval_time: 20m, exp_alerts: []}

  - name: SluiceHeadroomNearlyUsed fires
    interval: 1m
    input_series:
      - {series: 'sluice_headroom_spent_total{job="sluice", upstream="pg", instance="a"}', values: 0+5400x30}
      - {series: 'sluice_headroom_spent_total{job="sluice", upstream="pg", instance="b"}', values: 0+5400x30}
      - {series: 'sluice_headroom_share{job="sluice", upstream="pg", instance="a"}', values: 100x30}
      - {series: 'sluice_headroom_share{job="sluice", upstream="pg", instance="b"}', values: 100x30}
    alert_rule_test:
      - alertname: SluiceHeadroomNearlyUsed
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg}
            exp_annotations:
              summary: Cache misses use over 80% of the headroom of pg.
              runbook_url: docs/runbook.md#sluiceheadroomnearlyused
  - name: SluiceHeadroomNearlyUsed is quiet (half is used)
    interval: 1m
    input_series:
      - {series: 'sluice_headroom_spent_total{job="sluice", upstream="pg", instance="a"}', values: 0+3000x30}
      - {series: 'sluice_headroom_spent_total{job="sluice", upstream="pg", instance="b"}', values: 0+3000x30}
      - {series: 'sluice_headroom_share{job="sluice", upstream="pg", instance="a"}', values: 100x30}
      - {series: 'sluice_headroom_share{job="sluice", upstream="pg", instance="b"}', values: 100x30}
    alert_rule_test:
      - {alertname: SluiceHeadroomNearlyUsed, eval_time: 20m, exp_alerts: []}

  - name: SluiceHeadroomProbeDown fires
    interval: 1m
    input_series:
      - {series: 'sluice_headroom_probe_up{job="sluice", upstream="pg"}', values: 1 0x30}
    alert_rule_test:
      - alertname: SluiceHeadroomProbeDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg}
            exp_annotations:
              summary: The load on the database of pg cannot be read.
              runbook_url: docs/runbook.md#sluiceheadroomprobedown
  - name: SluiceHeadroomProbeDown is quiet (a few readings fail)
    interval: 1m
    input_series:
      - {series: 'sluice_headroom_probe_up{job="sluice", upstream="pg"}', values: 1x18 0 0}
    alert_rule_test:
      - {alertname: SluiceHeadroomProbeDown, eval_time: 20m, exp_alerts: []}

  - name: SluiceRefreshesFailing fires
    interval: 1m
    input_series:
      - {series: 'sluice_cache_refresh_failures_total{job="sluice", upstream="pg"}', values: 0+9x30}
      - {series: 'sluice_cache_refreshes_total{job="sluice", upstream="pg"}', values: 0+10x30}
    alert_rule_test:
      - alertname: SluiceRefreshesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg}
            exp_annotations:
              summary: Most refreshes of pg fail, so its answers grow stale.
              runbook_url: docs/runbook.md#sluicerefreshesfailing
  - name: SluiceRefreshesFailing is quiet (one in ten fails)
    interval: 1m
    input_series:
      - {series: 'sluice_cache_refresh_failures_total{job="sluice", upstream="pg"}', values: 0+1x30}
      - {series: 'sluice_cache_refreshes_total{job="sluice", upstream="pg"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: SluiceRefreshesFailing, eval_time: 20m, exp_alerts: []}

  - name: SluicePartnerFailing fires
    interval: 1m
    input_series:
      - {series: 'sluice_diagnosis{job="sluice", upstream="pg", code="partner-failing", severity="critical"}', values: 1x30}
    alert_rule_test:
      - alertname: SluicePartnerFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: sluice, upstream: pg}
            exp_annotations:
              summary: pg keeps failing its calls.
              runbook_url: docs/runbook.md#sluicepartnerfailing
  - name: SluicePartnerFailing is quiet (only some calls fail)
    interval: 1m
    input_series:
      - {series: 'sluice_diagnosis{job="sluice", upstream="pg", code="partner-failing", severity="warning"}', values: 1x30}
    alert_rule_test:
      - {alertname: SluicePartnerFailing, eval_time: 20m, exp_alerts: []}

  - name: SluicePolicyRejected fires
    interval: 1m
    input_series:
      - {series: 'sluice_config_valid{job="sluice", instance="a"}', values: 1 0x30}
      - {series: 'sluice_config_valid{job="sluice", instance="b"}', values: 1x30}
    alert_rule_test:
      - alertname: SluicePolicyRejected
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: The policy file was rejected, and a replica that restarts will not start.
              runbook_url: docs/runbook.md#sluicepolicyrejected
  - name: SluicePolicyRejected is quiet (it is mended at once)
    interval: 1m
    input_series:
      - {series: 'sluice_config_valid{job="sluice"}', values: 1x17 0 1x10}
    alert_rule_test:
      - {alertname: SluicePolicyRejected, eval_time: 20m, exp_alerts: []}

  # The clock starts at 0, so 1123200 is in 13 days and 1296000 in 15.
  - name: SluiceCertificateExpiring fires
    interval: 1m
    input_series:
      - {series: 'sluice_certificate_expiry_timestamp_seconds{job="sluice", instance="a", upstream="pg"}', values: 1123200x30}
      - {series: 'sluice_certificate_expiry_timestamp_seconds{job="sluice", instance="b", upstream="pg"}', values: 1296000x30}
      - {series: 'sluice_certificate_expiry_timestamp_seconds{job="sluice", instance="a"}', values: 60x30}
    alert_rule_test:
      - alertname: SluiceCertificateExpiring
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: sluice, upstream: pg}
            exp_annotations:
              summary: The client certificate of pg expires within 14 days, or has expired.
              runbook_url: docs/runbook.md#sluicecertificateexpiring
          - exp_labels: {severity: warning, job: sluice}
            exp_annotations:
              summary: The top-level tls certificate expires within 14 days, or has expired.
              runbook_url: docs/runbook.md#sluicecertificateexpiring
  - name: SluiceCertificateExpiring is quiet (one has 15 days left, and one was renewed)
    interval: 1m
    input_series:
      - {series: 'sluice_certificate_expiry_timestamp_seconds{job="sluice", upstream="pg"}', values: 1296000x30}
      - {series: 'sluice_certificate_expiry_timestamp_seconds{job="sluice"}', values: 1123200x15 7776000x15}
    alert_rule_test:
      - {alertname: SluiceCertificateExpiring, eval_time: 20m, exp_alerts: []}
