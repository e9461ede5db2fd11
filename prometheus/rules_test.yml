# An alert with no exp_alerts must not be firing.
rule_files: [rules.yml]
evaluation_interval: 5m
tests:
  - name: a named alarm grows severe, and outlasts its monitor
    interval: 1m
    input_series:
      - series: 'feedmon_axis_component{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",component="far_bearing"}'
        values: 0x9 1x20 stale
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 1x9 4x20 stale
      - series: 'feedmon_axis_severity{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 0x9 1x9 3x10 stale
      - series: 'up{job="feedmon",instance="pc:9464",machine="vmc-07"}'
        values: 1x30 0x60
    alert_rule_test:
      - { alertname: FeedmonReplaceComponent, eval_time: 5m }
      - { alertname: FeedmonSevereDamage, eval_time: 15m }
      - { alertname: FeedmonInspectAxis, eval_time: 15m }
      - { alertname: FeedmonMonitorDown, eval_time: 40m }
      - alertname: FeedmonReplaceComponent
        eval_time: 1h
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x, component: far_bearing }
            exp_annotations:
              summary: "vmc-07 axis x: replace the far bearing"
              description: Open the axis in feedmon web for the evidence, and plan the repair.
      - alertname: FeedmonSevereDamage
        eval_time: 1h
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: critical, axis: x }
            exp_annotations:
              summary: "vmc-07 axis x: the damage is severe"
              description: Repair it at the first chance.
      - alertname: FeedmonMonitorDown
        eval_time: 1h
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning }
            exp_annotations:
              summary: "vmc-07: the monitor does not answer"
              description: Its axes are not watched. Check the PC, the network and the service.

  - name: alarms outlast their monitor, and end when it is back and says so
    interval: 5m
    input_series:
      - series: 'feedmon_axis_component{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",component="nut"}'
        values: 1x5 stale _x600 0x5 stale
      - series: 'feedmon_axis_severity{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 3x5 stale _x600 0x5 stale
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 2x5 stale _x600 0x5 stale
      - series: 'feedmon_axis_live{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 1x5 stale
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="y"}'
        values: 2x5 stale
    promql_expr_test:
      - expr: &damage count by (alertname, axis, component) (ALERTS{alertname=~"Feedmon(Replace|Inspect|Severe).*"})
        eval_time: 2d
        exp_samples:
          - { labels: '{alertname="FeedmonReplaceComponent",axis="x",component="nut"}', value: 1 }
          - { labels: '{alertname="FeedmonSevereDamage",axis="x"}', value: 1 }
          - { labels: '{alertname="FeedmonInspectAxis",axis="y"}', value: 1 }
      - expr: *damage
        eval_time: 2d2h45m
        exp_samples:
          - { labels: '{alertname="FeedmonInspectAxis",axis="y"}', value: 1 }
      - expr: *damage
        eval_time: 2d4h
        exp_samples:
          - { labels: '{alertname="FeedmonInspectAxis",axis="y"}', value: 1 }
      # It never ended in between.
      - expr: count_over_time(ALERTS{alertname="FeedmonSevereDamage"}[2d]) >= bool 2 * 24 * 12
        eval_time: 2d
        exp_samples:
          - labels: '{alertname="FeedmonSevereDamage",alertstate="firing",job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",severity="critical"}'
            value: 1

  - name: each finding keeps its alert until it is itself ended or narrowed
    interval: 5m
    input_series:
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 2 4 4 2
      - series: 'feedmon_axis_to_inspect{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 1 1 0 0
      - series: 'feedmon_axis_component{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",component="bearing"}'
        values: 0 1 1 0
      - series: 'feedmon_axis_component{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",component="nut"}'
        values: 0 0 1 1
    promql_expr_test:
      - expr: *damage
        eval_time: 0m
        exp_samples:
          - { labels: '{alertname="FeedmonInspectAxis",axis="x"}', value: 1 }
      - expr: *damage
        eval_time: 5m
        exp_samples:
          - { labels: '{alertname="FeedmonInspectAxis",axis="x"}', value: 1 }
          - { labels: '{alertname="FeedmonReplaceComponent",axis="x",component="bearing"}', value: 1 }
      - expr: *damage
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="FeedmonReplaceComponent",axis="x",component="bearing"}', value: 1 }
          - { labels: '{alertname="FeedmonReplaceComponent",axis="x",component="nut"}', value: 1 }
      - expr: *damage
        eval_time: 15m
        exp_samples:
          - { labels: '{alertname="FeedmonReplaceComponent",axis="x",component="nut"}', value: 1 }

  - name: the alarm of a trial ends with the trial
    interval: 5m
    input_series:
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 2x3 stale
      - series: 'feedmon_axis_live{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 0x3 stale
    promql_expr_test:
      - expr: *damage
        eval_time: 10m
        exp_samples:
          - { labels: '{alertname="FeedmonInspectAxis",axis="x"}', value: 1 }
      - expr: *damage
        eval_time: 20m
      - expr: *damage
        eval_time: 2h

  - name: an alarm with no component ends when it is dismissed
    interval: 1m
    input_series:
      - series: 'feedmon_axis_component{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",component="nut"}'
        values: 0x30
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 2x14 0x15
    alert_rule_test:
      - alertname: FeedmonInspectAxis
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x }
            exp_annotations:
              summary: "vmc-07 axis x: an alarm that singles out no component"
              description: Open the axis in feedmon web to see what to inspect.
      - { alertname: FeedmonInspectAxis, eval_time: 20m }

  - name: a shock is told for an hour, and a notice while it lasts
    interval: 1m
    input_series:
      - series: 'feedmon_axis_shock_peak_g{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 43.2x70
      - series: 'feedmon_axis_shock_age_seconds{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 0+60x70
      - series: 'feedmon_axis_notice{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",code="backlash"}'
        values: 1x10 stale
    alert_rule_test:
      - alertname: FeedmonShock
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x }
            exp_annotations:
              summary: "vmc-07 axis x: a shock of 43 g"
              description: Check the axis for crash damage, and run the test cycle.
      - { alertname: FeedmonShock, eval_time: 65m }
      - alertname: FeedmonNotice
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: info, axis: x, code: backlash }
            exp_annotations:
              summary: "vmc-07 axis x: notice of backlash"
              description: A change too small for an alarm. feedmon web says what to check.
      - { alertname: FeedmonNotice, eval_time: 15m }

  - name: a monitor that runs but cannot judge
    interval: 1m
    input_series:
      - series: 'feedmon_axis_status{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x",status="sensor_fault"}'
        values: 1x30
      - series: 'feedmon_axis_status{job="feedmon",instance="pc:9464",machine="vmc-07",axis="y",status="no_position"}'
        values: 1x30
      - series: 'feedmon_axis_heartbeat_age_seconds{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 0+60x30
      - series: 'feedmon_problems{job="feedmon",instance="pc:9464",machine="vmc-07"}'
        values: 0x30
      - series: 'feedmon_broker_connected{job="feedmon",instance="pc:9464",machine="vmc-07"}'
        values: 0x30
    alert_rule_test:
      - { alertname: FeedmonAxisBlind, eval_time: 5m }
      - { alertname: FeedmonMonitorStalled, eval_time: 5m }
      - { alertname: FeedmonMonitorTrouble, eval_time: 10m }
      - alertname: FeedmonAxisBlind
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x, status: sensor_fault }
            exp_annotations:
              summary: "vmc-07 axis x: sensor fault"
              description: Nothing is being judged. Check the sensor, the DAQ and their cables.
      - alertname: FeedmonMonitorStalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x }
            exp_annotations:
              summary: "vmc-07 axis x: the monitor has stalled"
              description: Restart the service.
      - alertname: FeedmonMonitorTrouble
        eval_time: 20m
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning }
            exp_annotations:
              summary: "vmc-07: the monitor has a problem"
              description: systemctl status feedmon gives the cause.

  - name: nobody runs the test cycle
    interval: 5m
    input_series:
      - series: 'feedmon_axis_last_judged_age_seconds{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 0+300x900
      - series: 'feedmon_axis_code{job="feedmon",instance="pc:9464",machine="vmc-07",axis="x"}'
        values: 0x900
    alert_rule_test:
      - { alertname: FeedmonAxisUnknown, eval_time: 23h }
      - alertname: FeedmonAxisUnknown
        eval_time: 25h
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x }
            exp_annotations:
              summary: "vmc-07 axis x: the condition has been unknown for a day"
              description: feedmon web gives the reason and the remedy.
      - { alertname: FeedmonAxisNotJudged, eval_time: 71h }
      - { alertname: FeedmonAxisUnknown, eval_time: 73h }
      - alertname: FeedmonAxisNotJudged
        eval_time: 73h
        exp_alerts:
          - exp_labels: { job: feedmon, instance: "pc:9464", machine: vmc-07, severity: warning, axis: x }
            exp_annotations:
              summary: "vmc-07 axis x: not judged for 3d 1h 0m 0s"
              description: Run the test cycle.
