name: payments-zone-down
hypothesis: Payments keep succeeding when the machines in zone 1 stop.
azure:
  subscription: 00000000-0000-0000-0000-000000000000
  resource_group: rg-payments
  workspace: ws-payments
  scenario: ComputeZoneDown-1.1 # from --list-scenarios
  action: microsoft-compute-shutdown # from --list-actions
  parameters: { duration: PT5M }
  filters: { zones: [1] }
  exclusions: { tags: { tier: database } }
signals:
  successRate: "metrics:VipAvailability@lb-payments" # a metric, at a resource's name or id
  vmUp: "metrics:VmAvailabilityMetric@vm-payments-1|Minimum"
steady_state: [successRate >= 99.5]
stop_when: [successRate < 90]
mechanism:
  description: Zone 1's machines stop, and the load balancer sends their traffic to the other zones.
  probe: vmUp < 1
windows: { baseline: 5m, inject: 10m, recovery: 10m }
exposure: { events_per_second: 2, eligible_fraction: 0.33 }
