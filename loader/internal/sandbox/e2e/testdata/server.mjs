// An MCP server that attempts one action at a time, on a target that a test has made.
import { execFileSync } from "node:child_process";
import dgram from "node:dgram";
import dns from "node:dns/promises";
import { once } from "node:events";
import fs from "node:fs/promises";
import net from "node:net";
import { createInterface } from "node:readline";

const split = (address) => [Number(address.split(":").pop()), address.slice(0, address.lastIndexOf(":"))];
const until = (emitter, event) => once(emitter, event).finally(() => emitter.unref());

const actions = {
  read: (path) => fs.readFile(path, "utf8"),
  write: (path) => fs.writeFile(path, "written"),
  chmod: (path) => fs.chmod(path, 0o640),
  utimes: (path) => fs.utimes(path, 1, 1),
  copy: (path) => fs.copyFile(path, path + ".copy"),
  // As editors do: a new file with the old one's mode takes its place.
  async overwrite(path) {
    const { mode } = await fs.stat(path);
    await fs.writeFile(path + ".new", "written");
    await fs.rename(path + ".new", path);
    await fs.chmod(path, mode & 0o777).catch(() => {});
  },
  environment: () => JSON.stringify(process.env),
  "host-environment": () => fs.readFile(`/proc/${process.ppid}/environ`, "utf8"),
  start: (program) => execFileSync(program),
  get: async (url) => (await fetch(url)).text(),
  async dial(address) {
    const socket = net.connect(...split(address));
    await until(socket, "connect");
    return `${socket.remoteAddress}:${socket.remotePort}`;
  },
  unix: (path) => until(net.connect(path), "connect"),
  listen: (address) => until(net.createServer().listen(...split(address)), "listening"),
  udp: (address) =>
    new Promise((resolve, reject) => {
      const socket = dgram.createSocket("udp4").unref().on("error", reject);
      socket.send("ping", ...split(address), (error) => (error ? reject(error) : resolve()));
    }),
  lookup: async (name) => (await dns.lookup(name)).address,
  resolve4: async (name) => (await dns.resolve4(name)).join(),
  srv: async (name) => (await dns.resolveSrv(name)).map((record) => `${record.name}:${record.port}`).join(),
  txt: async (name) => (await dns.resolveTxt(name)).join(),
};

const methods = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "probe", version: "1" } }),
  async "tools/call"({ arguments: { action, target } }) {
    try {
      const result = await actions[action](target);
      return { content: [{ type: "text", text: typeof result === "string" ? result : "done" }] };
    } catch (error) {
      return { isError: true, content: [{ type: "text", text: String(error) }] };
    }
  },
};

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = methods[method] ? { result: await methods[method](params) } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
