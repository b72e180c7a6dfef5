# Prometheus alert rules for one fleet. For several, add the label that tells them apart to each "by".
groups:
  - name: trawl
    rules:
      - alert: TrawlNoDispatcher
        expr: absent(trawl_dispatcher_leading == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No dispatcher is active, so no job starts or goes on.
          description: Start one, or read its log. Submitted jobs are kept meanwhile.

      - alert: TrawlServerDown
        expr: min by (server) (trawl_server_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A role cannot use {{ $labels.server }}, and its work waits."
          description: Run `trawl doctor` where that role runs.

      - alert: TrawlNoWorkers
        expr: max by (queue) (trawl_queue_lag) > 0 and max by (queue) (trawl_queue_running + trawl_queue_idle_slots) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Tasks wait for a {{ $labels.queue }}, and none is running."
          description: Start one, or read its log.

      - alert: TrawlWorkersBehind
        expr: >
          sum by (queue) (rate(trawl_queue_wait_seconds_sum[15m]))
          / sum by (queue) (rate(trawl_queue_wait_seconds_count[15m])) > 60
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Tasks that may run wait over a minute for a {{ $labels.queue }}."
          description: Add workers, or raise TRAWL_SLOTS.

      - alert: TrawlTasksFailing
        expr: >
          sum(increase(trawl_tasks_total{status=~"error|timeout"}[15m]))
          > 0.25 * sum(increase(trawl_tasks_total[15m])) + 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over a quarter of tasks end in an error or a timeout.
          description: See trawl_task_errors_total for the cause, and afterwards `trawl retry`.

      - alert: TrawlTaskKillsWorkers
        expr: sum(increase(trawl_task_errors_total{code=~"worker_lost|internal"}[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: A task has killed every worker that took it, or met a fault in Trawl.
          description: Search the log for its code. Workers may be short of memory.

      - alert: TrawlModelFailing
        expr: >
          sum(rate(trawl_model_requests_total{outcome!="ok"}[10m]))
          > 0.5 * sum(rate(trawl_model_requests_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Most requests to the model fail.
          description: Run `trawl doctor` where an agent worker runs.

      - alert: TrawlSpendingFast
        expr: sum(increase(trawl_model_cost_usd_total[1h])) > 10
        labels: {severity: warning}
        annotations:
          summary: The model has cost over $10 in an hour.
          description: "`trawl jobs` shows what is running. Give jobs a budget_usd."

      - alert: TrawlStoreFilling
        expr: max(trawl_storage_bytes / trawl_storage_limit_bytes) > 0.75
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The store is three quarters full. At nine tenths, new jobs are refused.
          description: Lower TRAWL_RETENTION, or raise the limit in NATS.

      - alert: TrawlCopyMissing
        expr: max by (store) (trawl_store_replicas - trawl_store_copies) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A copy of {{ $labels.store }} is missing or behind."
          description: Bring that NATS server back before another fails.

      - alert: TrawlDeliveryFailing
        expr: sum by (destination) (trawl_deliveries_pending{state=~"retrying|refused"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Results do not reach {{ $labels.destination }}, and their jobs do not expire."
          description: The dispatcher's log has the job and the cause. `trawl deliver` tries again, or gives up.

      - alert: TrawlScheduleInTrouble
        expr: max by (state) (trawl_schedules{state=~"rejected|failing"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A schedule's login was rejected, or its last run is incomplete.
          description: Run `trawl schedules`.
