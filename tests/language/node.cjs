// Runs a WASI module as `chiba run` would: node node.cjs MODULE
const { readFileSync } = require("node:fs");
const { WASI } = require("node:wasi");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

if (isMainThread) {
  // Node 20 can abort in a WASI call that takes the fast path, once the memory has grown large.
  require("node:v8").setFlagsFromString("--no-turbo-fast-api-calls");
  // Only a worker's stack can be made large enough for the module's own limit to come first.
  const worker = new Worker(__filename, { workerData: process.argv[2], resourceLimits: { stackSizeMb: 256 } });
  worker.on("exit", (status) => (process.exitCode = status));
} else {
  const env = { ...process.env, PWD: process.cwd() };
  const preopens = { ".": process.cwd(), "/": "/" };
  const wasi = new WASI({ version: "preview1", args: [workerData], env, preopens, returnOnExit: true });
  const module = new WebAssembly.Module(readFileSync(workerData));
  process.exit(wasi.start(new WebAssembly.Instance(module, wasi.getImportObject())));
}
