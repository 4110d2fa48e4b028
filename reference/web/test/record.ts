import { writeFileSync } from "node:fs";
import { recording } from "./recording.ts";
import { fromRoot } from "./support.ts";

writeFileSync(fromRoot("vectors/recordings/typescript.json"), recording());
