import { planeOn } from "./runtimes.ts";
import { apiSuite } from "./suite/index.ts";

apiSuite(planeOn("node"));
