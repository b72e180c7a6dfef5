# Run with: promtool test rules deploy/alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: a busy fleet with a standby is quiet
    interval: 1m
    input_series:
      - {series: 'trawl_dispatcher_leading{instance="a"}', values: 1x60}
      - {series: 'trawl_dispatcher_leading{instance="b"}', values: 0x60}
      - {series: 'trawl_server_up{server="nats"}', values: 1x60}
      - {series: 'trawl_queue_lag{queue="mapper"}', values: 32x60}
      - {series: 'trawl_queue_running{queue="mapper"}', values: 32x60}
      - {series: 'trawl_queue_idle_slots{queue="mapper"}', values: 0x60}
      - {series: 'trawl_queue_wait_seconds_sum{queue="mapper"}', values: 0+100x60}
      - {series: 'trawl_queue_wait_seconds_count{queue="mapper"}', values: 0+100x60}
      - {series: 'trawl_tasks_total{status="done"}', values: 0+90x60}
      - {series: 'trawl_tasks_total{status="error"}', values: 0+10x60}
      - {series: 'trawl_task_errors_total{code="network"}', values: 0+10x60}
      - {series: 'trawl_model_requests_total{outcome="failed"}', values: 0x60}
      - {series: trawl_model_cost_usd_total, values: 0+0.1x60}
      - {series: trawl_storage_bytes, values: 50x60}
      - {series: trawl_storage_limit_bytes, values: 100x60}
      - {series: 'trawl_store_replicas{store="TRAWL_LOG"}', values: 3x60}
      - {series: 'trawl_store_copies{store="TRAWL_LOG"}', values: 3x60}
      - {series: 'trawl_deliveries_pending{destination="db",state="running"}', values: 1x60}
      - {series: 'trawl_schedules{state="failing"}', values: 0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 1h, exp_samples: []}

  - name: each of the twelve alerts fires
    interval: 1m
    input_series:
      - {series: 'trawl_dispatcher_leading{instance="b"}', values: 0x60}
      - {series: 'trawl_server_up{server="redis"}', values: 0x60}
      - {series: 'trawl_queue_lag{queue="mapper"}', values: 16x60}
      - {series: 'trawl_queue_running{queue="mapper"}', values: 0x60}
      - {series: 'trawl_queue_idle_slots{queue="mapper"}', values: 0x60}
      - {series: 'trawl_queue_wait_seconds_sum{queue="agent-worker"}', values: 0+900x60}
      - {series: 'trawl_queue_wait_seconds_count{queue="agent-worker"}', values: 0+10x60}
      - {series: 'trawl_tasks_total{status="done"}', values: 0+50x60}
      - {series: 'trawl_tasks_total{status="error"}', values: 0+50x60}
      - {series: 'trawl_task_errors_total{code="worker_lost"}', values: 0x30 1x30}
      - {series: 'trawl_model_requests_total{outcome="failed"}', values: 0+5x60}
      - {series: trawl_model_cost_usd_total, values: 0+1x60}
      - {series: trawl_storage_bytes, values: 80x60}
      - {series: trawl_storage_limit_bytes, values: 100x60}
      - {series: 'trawl_store_replicas{store="TRAWL_LOG"}', values: 3x60}
      - {series: 'trawl_store_copies{store="TRAWL_LOG"}', values: 2x60}
      - {series: 'trawl_deliveries_pending{destination="db",state="retrying"}', values: 1x60}
      - {series: 'trawl_schedules{state="rejected"}', values: 1x60}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 1h
        exp_samples: [{value: 12}]
