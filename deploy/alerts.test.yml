# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a sale that sells out, with two workers and a short backlog, wakes nobody
    interval: 1m
    input_series:
      - { series: 'up{job="flashsale", instance="a"}', values: 1x20 }
      - { series: 'flashsale_server_up{server="mysql"}', values: 1x20 }
      - { series: 'flashsale_requests_total{route="create", outcome="ok"}', values: 0+100x20 }
      - { series: 'flashsale_requests_total{route="create", outcome="sold_out"}', values: 0+90000x20 }
      - { series: 'flashsale_requests_total{route="create", outcome="unavailable"}', values: 0+10x20 }
      - { series: 'flashsale_create_to_result_seconds_bucket{le="1"}', values: 0+100x20 }
      - { series: 'flashsale_create_to_result_seconds_bucket{le="+Inf"}', values: 0+100x20 }
      - { series: 'flashsale_consumer_lag{partition="0", instance="a"}', values: 6000x20 }
      - { series: 'flashsale_consumer_lag{partition="0", instance="b"}', values: 6000x20 }
      - { series: flashsale_pending_orders, values: 6000x20 }
      - { series: flashsale_oldest_hold_seconds, values: 2x20 }
      - { series: flashsale_outbox_age_seconds, values: 1x20 }
      - { series: flashsale_dead_letters, values: 0x20 }
      - { series: flashsale_oldest_refund_due_seconds, values: 600x20 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 15m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="flashsale", instance="a"}', values: 0x20 }
      - { series: 'flashsale_server_up{server="mysql", instance="a"}', values: 1x20 }
      - { series: 'flashsale_server_up{server="mysql", instance="b"}', values: 0x20 }
      - { series: 'flashsale_requests_total{route="create", outcome="ok"}', values: 0+90x20 }
      - { series: 'flashsale_requests_total{route="create", outcome="unavailable"}', values: 0+10x20 }
      - { series: 'flashsale_create_to_result_seconds_bucket{le="5"}', values: 0+50x20 }
      - { series: 'flashsale_create_to_result_seconds_bucket{le="+Inf"}', values: 0+100x20 }
      - { series: 'flashsale_consumer_lag{partition="0"}', values: 6000x20 }
      - { series: 'flashsale_consumer_lag{partition="1"}', values: 6000x20 }
      - { series: flashsale_oldest_hold_seconds, values: 0+60x20 }
      - { series: flashsale_outbox_age_seconds, values: 0+60x20 }
      - { series: flashsale_dead_letters, values: 1x20 }
      - { series: flashsale_oldest_refund_due_seconds, values: 21600+60x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="FlashsaleProcessDown"}', value: 1 }
          - { labels: '{alertname="FlashsaleServerUnreachable"}', value: 1 }
          - { labels: '{alertname="FlashsaleRequestsFailing"}', value: 1 }
          - { labels: '{alertname="FlashsaleOrdersStuck"}', value: 1 }
          - { labels: '{alertname="FlashsaleResultsSlow"}', value: 1 }
          - { labels: '{alertname="FlashsaleConsumerLag"}', value: 1 }
          - { labels: '{alertname="FlashsaleEventsLate"}', value: 1 }
          - { labels: '{alertname="FlashsaleDeadLetters"}', value: 1 }
          - { labels: '{alertname="FlashsaleRefundOverdue"}', value: 1 }

  - name: the last worker going silent is an alert of its own
    interval: 1m
    input_series:
      - { series: flashsale_pending_orders, values: 0x4 stale }
      - { series: flashsale_outbox_age_seconds, values: 0x4 stale }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 4m, exp_samples: [] }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - { labels: '{alertname="FlashsaleNoWorker"}', value: 1 }
