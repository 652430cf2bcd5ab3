# Prometheus alert rules for flashsale. They expect one scrape job named `flashsale` with every process's admin port.
# `critical` means that buyers or money are affected now; `warning` can wait for working hours.
# Every worker reports the same gauges for the whole deployment, hence `max` and never `sum` over them.

groups:
  - name: flashsale.processes
    rules:
      - alert: FlashsaleProcessDown
        expr: up{job="flashsale"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          action: Read the end of its log and start it again. Other processes of its role carry on, and nothing is lost.

      - alert: FlashsaleServerUnreachable
        expr: min by (server) (flashsale_server_up) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "A process cannot reach {{ $labels.server }}."
          action: >-
            Restore the server or the link to it; flashsale reconnects by itself. Without Redis or Kafka, buyers get 503.
            Without MySQL, orders are accepted and wait in the queue.

      - alert: FlashsaleNoWorker
        expr: absent(flashsale_pending_orders) and absent(flashsale_outbox_age_seconds)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker reports.
          action: >-
            Start `flashsale worker`, or repair its scrape. Until then unpaid orders do not close, events and refunds
            are not sent, and the alerts on the queue and on money cannot fire.

  - name: flashsale.orders
    rules:
      - alert: FlashsaleRequestsFailing
        expr: |
          sum by (route) (rate(flashsale_requests_total{outcome=~"unavailable|internal.*"}[2m]))
            / sum by (route) (rate(flashsale_requests_total[2m])) > 0.05
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to {{ $labels.route }} fail."
          action: >-
            Ask an API's /readyz which server is missing. If none is, the APIs are at FLASHSALE_MAX_WAITING or a server
            is slow: read their log, and add API processes.

      - alert: FlashsaleOrdersStuck
        expr: max(flashsale_oldest_hold_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "An accepted order has waited {{ $value | humanizeDuration }} for its result."
          action: >-
            Open Live sale in the console. If partitions have no consumer, start one. If they have, its log says what it
            waits for, which is usually MySQL. The orders are safe, and settle once it goes on.

      - alert: FlashsaleResultsSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(flashsale_create_to_result_seconds_bucket[5m]))) > 3
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "One buyer in a hundred waits over {{ $value | humanizeDuration }} for a result."
          action: >-
            Look at flashsale_batch_size. Full batches mean that consumers are the limit: add some, up to the number of
            partitions. Small ones mean that MySQL's commits are slow: look at its disk.

      - alert: FlashsaleConsumerLag
        expr: sum(max by (partition) (flashsale_consumer_lag)) > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanize }} order messages wait in Kafka."
          action: >-
            Open Live sale in the console. Lag on one consumer's partitions points to that process: restart it. Lag on
            all of them points to MySQL, or to too few consumers.

  - name: flashsale.deliveries
    rules:
      - alert: FlashsaleEventsLate
        expr: max(flashsale_outbox_age_seconds) > 60
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "An event has waited {{ $value | humanizeDuration }} to be published."
          action: Read the workers' log. The relay needs MySQL, Redis and Kafka, and catches up in order once it has them.

      - alert: FlashsaleDeadLetters
        expr: max(flashsale_dead_letters) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Deliveries that ran out of attempts: {{ $value }}."
          action: Open Dead letters in the console, read the error, mend its cause and resend.

      - alert: FlashsaleRefundOverdue
        expr: max(flashsale_oldest_refund_due_seconds) > 6 * 3600
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "A buyer has been owed a refund for {{ $value | humanizeDuration }}."
          action: >-
            Open Refunds in the console. Your payment service must make and confirm its own. For WeChat Pay, look under
            Dead letters and at the merchant account's balance.
