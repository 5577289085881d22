// What the fake subscription holds. Tests change their own copy.

export const SUBSCRIPTION = "11111111-2222-3333-4444-555555555555";
export const GROUP = `/subscriptions/${SUBSCRIPTION}/resourceGroups/rg-prod`;
export const WORKSPACE = `${GROUP}/providers/Microsoft.Chaos/workspaces/ws-payments`;
export const PRINCIPAL = "aaaaaaaa-0000-0000-0000-000000000001";
export const LOGS = "bbbbbbbb-0000-0000-0000-000000000002";
export const READER = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
export const VM_CONTRIBUTOR = "9980e02c-c2be-4d73-94e8-173b1dc7cf3c";

const VM = "Microsoft.Compute/virtualMachines";
const SCALE_SET = "Microsoft.Compute/virtualMachineScaleSets";

export const vm = (name, zone) => ({ id: `${GROUP}/providers/${VM}/${name}`, type: VM, zones: [zone] });

const action = (name, urn, actionName, actionType, targetType) => ({
  name,
  properties: {
    canonicalId: `urn:csci:microsoft:${urn}/1.0.0`,
    actionName,
    displayName: `${actionName} a resource`,
    description: `${actionName}, on ${targetType}.`,
    version: "1.0.0",
    actionType,
    supportedTargetTypes: [{ targetType, requiredPermissions: [`${targetType}/powerOff/action`] }],
    parametersSchema: { type: "object", properties: { abrupt: { type: "boolean" }, mode: { enum: ["soft", "hard"] } } },
    recommendedRoles: [VM_CONTRIBUTOR],
  },
});

const scenario = (name, steps) => ({
  name,
  properties: {
    version: "1.0.0",
    description: `The ${name} scenario.`,
    parameters: [{ name: "duration", type: "string", default: "PT15M", required: false }],
    actions: Object.entries(steps).map(([step, id]) => ({
      name: step,
      actionId: `${id}/1.0`,
      duration: "%%{parameters.duration}%%",
    })),
    recommendation: { recommendationStatus: "Recommended", evaluationRunAt: new Date().toISOString() },
  },
});

export const newEstate = () => ({
  workspace: {
    id: WORKSPACE,
    name: "ws-payments",
    location: "eastus2",
    tags: undefined,
    identity: { type: "SystemAssigned", principalId: PRINCIPAL },
    properties: { scopes: [GROUP], provisioningState: "Succeeded" },
  },
  evaluated: true,
  resources: [
    vm("vm-a", "1"),
    vm("vm-b", "2"),
    {
      id: `${GROUP}/providers/Microsoft.Storage/storageAccounts/orders`,
      type: "Microsoft.Storage/storageAccounts",
      zones: [],
    },
  ],
  actions: [
    action("microsoft-compute-shutdown", "compute:shutdown", "Shutdown", "Continuous", VM),
    action("microsoft-compute-redeploy", "compute:redeploy", "Redeploy", "Discrete", VM),
    action(
      "microsoft-virtualMachineScaleSet-shutdown",
      "virtualMachineScaleSet:shutdown",
      "Shutdown",
      "Continuous",
      SCALE_SET,
    ),
  ],
  scenarios: [
    scenario("VmDown-1.0", { vmShutdown: "microsoft-compute-shutdown" }),
    scenario("VmRedeploy-1.0", { vmRedeploy: "microsoft-compute-redeploy" }),
    scenario("ComputeZoneDown-1.1", {
      vmShutdown: "microsoft-compute-shutdown",
      vmssShutdown: "microsoft-virtualMachineScaleSet-shutdown",
    }),
  ],
  /** By lower-case id. */
  assignments: new Map(),
  configurations: new Map(),
  runs: [],
  /** Each metric's value, given whether the fault is on in that step, and whether it has been. Null is a gap. */
  metrics: { Availability: () => 100, VmAvailabilityMetric: ({ on }) => (on ? 0 : 1) },
  /** Answers a log query with `{columns, rows}`. */
  logs: null,
  /** Azure's steps are minutes. It may adjust them, which lets these tests take seconds. */
  stepMs: 200,
  lagMs: 0,
  /** The workspace's identity lacks Virtual Machine Contributor. */
  needsRole: false,
  /** Validations that still fail after the role is granted. */
  roleDelay: 1,
  planWithoutRole: true,
  /** Where `execute` points: `run`, `operation` or `nowhere`. */
  executeLocation: "run",
  /** Changes a run as it starts. */
  onRun: (_run) => {},
});
