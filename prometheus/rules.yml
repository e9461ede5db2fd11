# Alerts on feed axes and their monitors. Test a change with: promtool test rules rules_test.yml
groups:
  - name: feedmon-axes
    rules:
      # What each monitor says now: 1 or 0 for each alert on damage.
      - record: feedmon:alarm:said
        expr: feedmon_axis_component
        labels: { need: replace }
      - record: feedmon:alarm:said
        expr: >-
          feedmon_axis_to_inspect > bool 0
          or (feedmon_axis_code > bool 1 unless on (instance, axis) feedmon_axis_component == 1)
          or feedmon_axis_code * 0
        labels: { need: inspect }
      - record: feedmon:alarm:said
        expr: feedmon_axis_severity == bool 3
        labels: { need: hurry }

      # The range only has to outlast a stop of Prometheus itself. To end the alerts of a monitor
      # that is gone for good, name it here for 15 days: feedmon:alarm{instance!="vmc-07:9464"}.
      - record: feedmon:alarm:before
        expr: last_over_time(feedmon:alarm[15d]) == 1

      # 1 from when a monitor says so, and a single 0 when it says otherwise or a trial stops.
      - record: feedmon:alarm
        expr: >-
          feedmon:alarm:said == 1
          or (feedmon:alarm:said and feedmon:alarm:before)
          or (feedmon:alarm:before * 0 and on (instance, axis) last_over_time(feedmon_axis_live[15m]) == 0)
          or feedmon:alarm:before

      - alert: FeedmonReplaceComponent
        expr: max without (need) (feedmon:alarm{need="replace"}) == 1
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: replace the {{ reReplaceAll "_" " " $labels.component }}'
          description: Open the axis in feedmon web for the evidence, and plan the repair.

      - alert: FeedmonInspectAxis
        expr: max without (need) (feedmon:alarm{need="inspect"}) == 1
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: an alarm that singles out no component'
          description: Open the axis in feedmon web to see what to inspect.

      - alert: FeedmonSevereDamage
        expr: max without (need) (feedmon:alarm{need="hurry"}) == 1
        labels: { severity: critical }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: the damage is severe'
          description: Repair it at the first chance.

      - alert: FeedmonShock
        expr: feedmon_axis_shock_peak_g and feedmon_axis_shock_age_seconds < 3600
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: a shock of {{ printf "%.0f" $value }} g'
          description: Check the axis for crash damage, and run the test cycle.

      - alert: FeedmonNotice
        expr: feedmon_axis_notice == 1
        labels: { severity: info }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: notice of {{ $labels.code }}'
          description: A change too small for an alarm. feedmon web says what to check.

  - name: feedmon-monitors
    rules:
      # Where PCs are switched off at night, raise `for` above the longest stop.
      - alert: FeedmonMonitorDown
        expr: up{job="feedmon"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }}: the monitor does not answer'
          description: Its axes are not watched. Check the PC, the network and the service.

      # Keep the limit above three times mqtt.heartbeat_s.
      - alert: FeedmonMonitorStalled
        expr: feedmon_axis_heartbeat_age_seconds > 300
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: the monitor has stalled'
          description: Restart the service.

      - alert: FeedmonMonitorTrouble
        expr: feedmon_problems > 0 or feedmon_broker_connected == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }}: the monitor has a problem'
          description: systemctl status feedmon gives the cause.

      - alert: FeedmonAxisBlind
        expr: feedmon_axis_status{status=~"sensor_fault|no_data"} == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: {{ reReplaceAll "_" " " $labels.status }}'
          description: Nothing is being judged. Check the sensor, the DAQ and their cables.

      - alert: FeedmonAxisNotJudged
        expr: feedmon_axis_last_judged_age_seconds > 72 * 3600
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: not judged for {{ humanizeDuration $value }}'
          description: Run the test cycle.

      - alert: FeedmonAxisUnknown
        expr: >-
          feedmon_axis_code == 0
          unless feedmon_axis_last_judged_age_seconds > 72 * 3600
        for: 1d
        labels: { severity: warning }
        annotations:
          summary: '{{ or $labels.machine $labels.instance }} axis {{ $labels.axis }}: the condition has been unknown for a day'
          description: feedmon web gives the reason and the remedy.
