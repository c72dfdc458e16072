# For promtool test rules. Two nodes, a and b, share a store.
rule_files: [../../docs/prometheus-rules.yaml]
tests:
  - name: all is well
    interval: 1m
    input_series:
      - {series: 'up{job="belay",instance="a"}', values: 1x30}
      - {series: 'belay_incidents_open{job="belay",instance="a",process="order"}', values: 0x27 1 1 1}
      - {series: 'belay_process_instances_total{job="belay",instance="a",process="order",event="failed"}', values: 3x30}
      - {series: 'belay_jobs_oldest_wait_seconds{job="belay",instance="a",job_type="charge"}', values: 2x30}
      - {series: 'belay_jobs_oldest_wait_seconds{job="belay",instance="a",job_type="io.camunda.zeebe:userTask"}', values: 9000x30}
      - {series: 'belay_process_jobs_total{job="belay",instance="a",process="order",job_type="charge",event="activated"}', values: 0+100x30}
      - {series: 'belay_process_jobs_total{job="belay",instance="a",process="order",job_type="charge",event="failed"}', values: 0+1x30}
      - {series: 'belay_gauges_age_seconds{job="belay",instance="a"}', values: 15x30}
      - {series: 'belay_timers_late_seconds{job="belay",instance="a"}', values: 0x30}
      - {series: 'belay_commands_shed_total{job="belay",instance="a"}', values: 7x30}
      - {series: 'belay_work_set_aside_total{job="belay",instance="a"}', values: 0x30}
      - {series: 'belay_alerts_pending{job="belay",instance="a"}', values: 0x30}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 30m, exp_samples: []}

  - name: a process's first instance fails between two scrapes
    interval: 1m
    input_series:
      - {series: 'belay_process_instances_total{job="belay",instance="a",process="order",event="failed"}', values: _x20 1x5}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 24m, exp_samples: [{labels: '{}', value: 1}]}

  - name: all is wrong, and each alert fires once
    interval: 1m
    input_series:
      - {series: 'up{job="belay",instance="c"}', values: 0x30}
      - {series: 'belay_incidents_open{job="belay",instance="a",process="order"}', values: 2x30}
      - {series: 'belay_incidents_open{job="belay",instance="b",process="order"}', values: 2x30}
      - {series: 'belay_process_instances_total{job="belay",instance="a",process="order",event="failed"}', values: 0+1x30}
      - {series: 'belay_jobs_oldest_wait_seconds{job="belay",instance="a",job_type="charge"}', values: 0+60x30}
      - {series: 'belay_jobs_oldest_wait_seconds{job="belay",instance="b",job_type="charge"}', values: 0+60x30}
      - {series: 'belay_process_jobs_total{job="belay",instance="a",process="order",job_type="charge",event="activated"}', values: 0+100x30}
      - {series: 'belay_process_jobs_total{job="belay",instance="b",process="order",job_type="charge",event="failed"}', values: 0+50x30}
      - {series: 'belay_gauges_age_seconds{job="belay",instance="a"}', values: 0+60x30}
      - {series: 'belay_timers_late_seconds{job="belay",instance="a"}', values: 90x30}
      - {series: 'belay_commands_shed_total{job="belay",instance="a"}', values: 0+5x30}
      - {series: 'belay_work_set_aside_total{job="belay",instance="a"}', values: 1x30}
      - {series: 'belay_alerts_pending{job="belay",instance="a"}', values: 4x30}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 30m, exp_samples: [{labels: '{}', value: 10}]}
      - {expr: 'count(count by (alertname) (ALERTS{alertstate="firing"}))', eval_time: 30m, exp_samples: [{labels: '{}', value: 10}]}
    alert_rule_test:
      - alertname: BelayJobsFail
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: belay, process: order, job_type: charge, severity: warning}
            exp_annotations: {summary: 50% of the attempts at charge in order fail}
