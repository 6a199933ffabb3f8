# Sample Prometheus rules for Tidings. List this file under rule_files, and tune the thresholds.
# Every process reports the same gauges, so the rules take their max and never their sum.
groups:
  - name: tidings
    rules:
      - alert: TidingsDatabaseDown
        expr: tidings_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database, so its requests fail."

      - alert: TidingsBrokerDown
        expr: tidings_broker_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the broker. Events wait in the outbox."

      - alert: TidingsOutboxStuck
        expr: max(tidings_outbox_oldest_age_seconds) > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "An event has waited {{ $value | humanizeDuration }} in the outbox."

      - alert: TidingsGroupStalled
        expr: >-
          sum by (group) (max by (group, topic) (tidings_group_lag_records)) > 0
          unless sum by (group) (rate(tidings_consumed_total[5m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The group {{ $labels.group }} is behind and reads nothing."

      - alert: TidingsDeliverySlow
        expr: histogram_quantile(0.99, sum by (le) (rate(tidings_delivery_delay_seconds_bucket[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One notification in a hundred takes {{ $value | humanizeDuration }} or more."

      # A worker finds a loss as it starts, often before its first scrape, and increase() misses a count
      # that it never saw rise. So these two rules also take a count that is new, or is a new process's.
      - alert: TidingsEventsResent
        expr: >-
          sum(
            increase(tidings_outbox_resent_total[1h]) > 0
            or (tidings_outbox_resent_total > 0 unless tidings_outbox_resent_total offset 1h)
            or (tidings_outbox_resent_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600)
          )
        labels: {severity: warning}
        annotations:
          summary: "Events did not reach the inbox, and the outbox sent them again."

      - alert: TidingsRecordsExpired
        expr: >-
          sum by (group) (
            increase(tidings_expired_total[1h]) > 0
            or (tidings_expired_total > 0 unless tidings_expired_total offset 1h)
            or (tidings_expired_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600)
          )
        labels: {severity: critical}
        annotations:
          summary: "The broker dropped records before the group {{ $labels.group }} read them."

      - alert: TidingsDeadLetters
        expr: max by (queue) (tidings_jobs{state="dead"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The queue {{ $labels.queue }} has {{ $value }} dead letters. See tidings dead list."

      - alert: TidingsWebhookFailing
        expr: >-
          max(tidings_jobs_oldest_age_seconds{queue="webhook"}) > 900
          and max(tidings_jobs{queue="webhook", state="retrying"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A webhook has gone undelivered for {{ $value | humanizeDuration }}."

      - alert: TidingsChannelFailing
        expr: >-
          sum by (channel) (rate(tidings_channel_attempts_total{channel!="webhook", outcome="failed"}[10m]))
          > sum by (channel) (rate(tidings_channel_attempts_total{outcome="sent"}[10m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The channel {{ $labels.channel }} fails more often than it sends."

      - alert: TidingsRequestsFailing
        expr: >-
          sum(rate(tidings_request_duration_seconds_count{status=~"5.."}[5m]))
          / sum(rate(tidings_request_duration_seconds_count[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail."
