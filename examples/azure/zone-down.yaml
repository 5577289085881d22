# Put in your own subscription, group, workspace and resource names, then:
#   shakedown scope zone-down.yaml --list-scenarios
#   shakedown run zone-down.yaml        (a dry run, which prints the phrase to run it with)
name: payments-zone-down
hypothesis: Payments keep working when zone 1 goes down.
azure:
  subscription: 00000000-0000-0000-0000-000000000000
  resource_group: rg-prod
  workspace: ws-payments
  scenario: ComputeZoneDown-1.1
  action: microsoft-compute-shutdown
  parameters: { duration: PT5M }
  filters: { locations: eastus2, zones: 1 }
signals:
  successRate: metrics:VipAvailability@lb-payments
  vmUp: metrics:VmAvailabilityMetric@vm-payments-1|Minimum
steady_state: [successRate >= 99.5]
stop_when: [successRate < 90]
mechanism:
  description: Zone 1's machines stop, and the others take their traffic.
  probe: vmUp < 1
windows: { baseline: 10m, inject: 10m, recovery: 10m }
exposure: { events_per_second: 2, eligible_fraction: 0.25 }
