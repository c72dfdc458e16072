# Example alert rules for Belay; see monitoring.md. Choose limits that fit your processes.
#
# Every node reports the same gauges, hence max. Counters are each node's own, hence sum.
# The scrape job is expected to be called belay, and to hold the nodes of one store.
groups:
  - name: belay-processes
    rules:
      - alert: BelayIncidentsOpen
        expr: max by (job, process) (belay_incidents_open) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Open incidents in {{ $labels.process }}: {{ $value }}"
          description: They wait for a person. See them in the console, or with belay incidents.

      - alert: BelayInstancesFailed
        # The second half is for a series that is new, and so has no increase yet.
        expr: >
          sum by (job, process) (
            increase(belay_process_instances_total{event="failed"}[15m]) > 0
            or belay_process_instances_total{event="failed"} unless belay_process_instances_total{event="failed"} offset 15m
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "A failure has ended instances of {{ $labels.process }}"

      - alert: BelayJobsWait
        expr: max by (job, job_type) (belay_jobs_oldest_wait_seconds{job_type!="io.camunda.zeebe:userTask"}) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Jobs of type {{ $labels.job_type }} have waited {{ $value | humanizeDuration }}"
          description: Their workers are gone or too few, or the type is paused, or its circuit breaker is open.

      - alert: BelayJobsFail
        expr: >
          sum by (job, process, job_type) (rate(belay_process_jobs_total{event=~"failed|timed_out"}[10m]))
          / sum by (job, process, job_type) (rate(belay_process_jobs_total{event="activated"}[10m])) > 0.2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the attempts at {{ $labels.job_type }} in {{ $labels.process }} fail"

  - name: belay-engine
    rules:
      - alert: BelayNodeDown
        expr: up{job="belay"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer"

      - alert: BelayStoreUnreadable
        expr: belay_gauges_age_seconds > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot read its store, so its gauges are out of date"

      - alert: BelayTimersLate
        expr: max by (job) (belay_timers_late_seconds) > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Timers are {{ $value | humanizeDuration }} late"

      - alert: BelayOverloaded
        expr: rate(belay_commands_shed_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refuses commands, since too many wait"

      - alert: BelayWorkSetAside
        expr: belay_work_set_aside_total > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has set aside work that it cannot read or do; its log says which"

      - alert: BelayWebhookBehind
        expr: max by (job) (belay_alerts_pending) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The alert webhook does not accept its events
