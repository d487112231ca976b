// Meets the limits of the TypeScript SDK's client, at its default settings: node limits.cjs BINARY URL
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

async function meet(name, transport) {
  const client = new Client({ name: "limits", version: "1" });
  await client.connect(transport);
  await client.listTools(); // so that it checks results against the output schemas
  const large = await client.callTool({ name: "test_large" });
  console.log(name, "large", large.structuredContent.text.length);
  const slow = await client.callTool({ name: "test_slow" });
  console.log(name, "slow", slow.content[0].text);
  await client.close();
}

const [command, url] = process.argv.slice(2);
Promise.all([
  meet("stdio", new StdioClientTransport({ command, args: ["mcp"], env: process.env })),
  meet("http", new StreamableHTTPClientTransport(new URL(url))),
]);
