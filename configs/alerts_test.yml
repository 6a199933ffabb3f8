# Tests of the rules that must fire for a count that Prometheus never saw rise.
# Run them with: promtool test rules configs/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a count is above zero at its first scrape
    interval: 1m
    input_series:
      - {series: 'tidings_expired_total{job="tidings", instance="a", group="inbox"}', values: 3x130}
      - {series: 'tidings_outbox_resent_total{job="tidings", instance="a"}', values: 2x130}
    alert_rule_test:
      - eval_time: 2m
        alertname: TidingsRecordsExpired
        exp_alerts:
          - exp_labels: {severity: critical, group: inbox}
            exp_annotations: {summary: The broker dropped records before the group inbox read them.}
      - eval_time: 2m
        alertname: TidingsEventsResent
        exp_alerts: &resent
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Events did not reach the inbox, and the outbox sent them again."}
      - {eval_time: 2h, alertname: TidingsRecordsExpired}
      - {eval_time: 2h, alertname: TidingsEventsResent}

  - name: a new process reaches the same count as the one before it
    interval: 1m
    input_series:
      - {series: 'tidings_outbox_resent_total{job="tidings", instance="a"}', values: 2x130}
      - {series: 'process_start_time_seconds{job="tidings", instance="a"}', values: 0+0x119 7200x10}
    alert_rule_test:
      - {eval_time: 119m, alertname: TidingsEventsResent}
      - {eval_time: 122m, alertname: TidingsEventsResent, exp_alerts: *resent}
