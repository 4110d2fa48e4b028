// A shell on the host of `bothy demo --serve FILE`. Output goes to this terminal unfiltered, which suits only a demo.
import { demoDevice } from "./demo.js";

const { stdin, stdout, argv } = process;

async function shell(file: string): Promise<number> {
  const { device, hostId, profile } = demoDevice(file);
  const size = () => ({ cols: stdout.columns || 80, rows: stdout.rows || 24 });
  const attachment = await device.open({ hostId, profile, terminal: { size, output: (data) => stdout.write(data) } });

  if (stdin.isTTY) stdin.setRawMode(true);
  stdin.on("data", (data) => attachment.write(data));
  stdin.on("end", () => attachment.write("\x04"));
  stdout.on("resize", () => attachment.resize(size()));
  const end = await attachment.ended;
  stdin.destroy();

  if (end.type === "failed") throw new Error(`the output was cut off: ${end.failure.message}`);
  return end.type === "exit" ? end.exitCode : 255;
}

try {
  if (!argv[2]) throw new Error("usage: node shell.js FILE, where `bothy demo --serve FILE` is running");
  process.exitCode = await shell(argv[2]);
} catch (error) {
  console.error(`shell: ${(error as Error).message}`);
  process.exitCode = 255;
}
