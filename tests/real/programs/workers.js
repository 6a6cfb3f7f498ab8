// Worker threads, the thread pool, a child process, and WebAssembly, which relies on SIGSEGV.
const { Worker, isMainThread, parentPort } = require("worker_threads");
const { execFileSync } = require("child_process");
const { once } = require("events");
const crypto = require("crypto");
const fs = require("fs/promises");
const zlib = require("zlib");

function digest() {
  const records = Array.from({ length: 2000 }, (_, id) => ({ id, name: "x".repeat(id % 90) }));
  const text = zlib.gunzipSync(zlib.gzipSync(JSON.stringify(records)));
  return crypto.createHash("sha256").update(text).digest("hex");
}

// (memory 1) (func (export "f") (param i32) (result i32) (i32.load (local.get 0)))
const LOAD = Buffer.from(
  "0061736d0100000001060160017f017f030201000503010001070501016600000a0901070020002802000b",
  "hex",
);

async function main() {
  console.log(...(await once(new Worker(__filename), "message")), digest());
  console.log(execFileSync("echo", ["from a child"]).toString());
  const { instance } = await WebAssembly.instantiate(LOAD);
  try {
    instance.exports.f(1 << 20);
  } catch (error) {
    console.log(error.message);
  }
  await fs.writeFile("note", "tripwire");
}

if (isMainThread) main();
else parentPort.postMessage(digest());
