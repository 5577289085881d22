import * as z from "zod";
import { AgentFile } from "../../app/core/kinds/agent/schema.ts";
import { AzureFile } from "../../app/core/kinds/azure/file.ts";
import { ExperimentFile } from "../../app/core/kinds/experiment/file.ts";
import { ServiceFile } from "../../app/core/kinds/service/schema.ts";
import type { KindName } from "../../app/core/plan.ts";

type JsonSchema = z.core.JSONSchema.BaseSchema;

const FILES = { experiment: ExperimentFile, agent: AgentFile, azure: AzureFile, service: ServiceFile };

// Azure's signal sources are the only shorthand that is particular about its text.
const SAMPLES = { string: "metrics:Availability", number: 1, boolean: true, null: null, array: [], object: {} };

/**
 * Zod describes a preprocessed value only as it is afterwards, so an editor would underline every shorthand. Trying the
 * step on a sample of each JSON type shows which ones it takes.
 */
function allowShorthands(zodSchema: z.core.$ZodType, jsonSchema: JsonSchema): void {
  if (!(zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform)) return;
  const step = zodSchema.in;
  const rewritten = (sample: unknown) => step.safeParse(sample).data ?? sample;
  const wraps = (sample: unknown) => JSON.stringify(rewritten(sample)) === JSON.stringify([sample]);
  const types = Object.entries(SAMPLES).filter(
    ([, sample]) => z.core.util.getParsedType(rewritten(sample)) !== z.core.util.getParsedType(sample),
  );
  const others = wraps(SAMPLES.object) ? [jsonSchema.items ?? {}] : types.map(([type]) => ({ type }));
  if (others.length === 0) return;
  const whole = { ...jsonSchema };
  for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
  jsonSchema.anyOf = [whole, ...others] as JsonSchema[];
}

function override({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonSchema }): void {
  allowShorthands(zodSchema, jsonSchema);
  // A search supplies its fault's parameter, which the file may then leave out.
  if (jsonSchema.required?.includes("proxy")) jsonSchema.required = ["type", "proxy"];
}

// Draft 7 is what every editor's YAML and JSON support reads.
const convert = (schema: z.ZodType) =>
  z.toJSONSchema(schema, { target: "draft-7", io: "input", reused: "ref", unrepresentable: "any", override });

/** The shape of a study file as it is written. `validate` checks more, such as units and references. */
export function studySchema(kind?: KindName): JsonSchema {
  if (kind) return { title: `Shakedown ${kind} study`, ...convert(FILES[kind]) };
  const { properties = {}, type: _, required: __, ...shared } = convert(z.object(FILES));
  // Choosing the kind by its key, as `recognise` does, gives an editor one schema to complete from and complain by.
  const choose = (key: string, name: KindName, otherwise: unknown) => ({
    if: { required: [key] },
    // biome-ignore lint/suspicious/noThenProperty: the keyword is JSON Schema's.
    then: properties[name],
    else: otherwise,
  });
  const kinds = choose("method", "experiment", choose("agent", "agent", choose("azure", "azure", properties.service)));
  return { title: "Shakedown study", ...shared, type: "object", ...kinds } as JsonSchema;
}
