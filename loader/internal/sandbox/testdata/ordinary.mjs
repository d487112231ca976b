// What any server does, and then two things that none may do.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { text } from "node:stream/consumers";
import { Worker } from "node:worker_threads";

console.log(await text(process.stdin));
console.log(fs.readFileSync(3, "utf8"));
await fs.promises.writeFile("file", "saved");
console.log(await fs.promises.readFile("file", "utf8"));
console.log(String(new Date(0).getHours()));
console.log((1234.5).toLocaleString("de"));
console.log(createHash("sha256").update("abc").digest("hex").slice(0, 8));
const worker = new Worker('require("worker_threads").parentPort.postMessage("from a worker")', { eval: true });
console.log(...(await once(worker, "message")));
console.log(await new Response("body").text());
console.log(`${process.memoryUsage().rss > 0} ${os.cpus().length > 0}`);

await fs.promises.readFile("/etc/passwd").catch((error) => console.log(error.code));
console.log(spawnSync(process.execPath, ["-v"], { stdio: "inherit" }).error.code);
