# Example alerts for Prometheus. They expect each client's /metrics to be scraped under the job "tcdispatch".
# Every client reports the whole installation's gauges, hence max; each counts only its own ends, hence sum.
groups:
  - name: tcdispatch
    rules:
      - alert: TcdispatchDown
        expr: max(up{job="tcdispatch"}) == 0
        for: 2m
        annotations: {summary: "No client answers, so no request moves."}
      - alert: TcdispatchLoginRefused
        expr: tcdispatch_login_refused == 1
        annotations: {summary: "Teamcenter refuses the password of the client at {{ $labels.instance }}."}
      - alert: TcdispatchNotReady
        expr: tcdispatch_ready == 0 and tcdispatch_login_refused == 0
        for: 5m
        annotations: {summary: "Teamcenter, the scheduler or the staging folder fails the client at {{ $labels.instance }}."}
      - alert: TcdispatchNoModule
        expr: max(tcdispatch_parts{part="module"}) == 0 and max(tcdispatch_scheduler_up) == 1
        for: 5m
        annotations: {summary: "No module is running."}
      - alert: TcdispatchNodeLost
        expr: max(tcdispatch_parts{part="scheduler"}) == 2
        for: 5m
        annotations: {summary: "One of the three scheduler nodes is gone, and the next loss stops all work."}
      - alert: TcdispatchRequestsStalled
        expr: max by (service, cause) (tcdispatch_longest_wait_seconds{cause!="paused"}) > 1800
        annotations: {summary: "A request for {{ $labels.service }} has waited half an hour: {{ $labels.cause }}."}
      - alert: TcdispatchFailureRate
        expr: >
          sum by (service) (rate(tcdispatch_requests_ended_total{state="TERMINAL"}[30m]))
            / sum by (service) (rate(tcdispatch_requests_ended_total[30m])) > 0.2
        for: 10m
        annotations: {summary: "Over a fifth of the requests for {{ $labels.service }} fail."}
      - alert: TcdispatchSeatsExhausted
        expr: max by (pool) (tcdispatch_licence_seats_busy) >= max by (pool) (tcdispatch_licence_seats)
        for: 2h
        annotations: {summary: "Every seat of the pool {{ $labels.pool }} has been busy for two hours."}
      - alert: TcdispatchWebhookLosesEvents
        expr: increase(tcdispatch_webhook_lost_total[15m]) > 0 or min_over_time(tcdispatch_webhook_waiting[15m]) > 100
        annotations: {summary: "The webhook's receiver refuses events, or has long been away."}
