// Runs before an MCP server's script. It waits for the host, which checks the server's files while Node
// starts, and takes the arguments from standard input, where the process list does not show them.
if (require('worker_threads').isMainThread) {
  const fs = require('fs');
  const read = (size) => {
    const buffer = Buffer.alloc(size);
    for (let filled = 0; filled < size; ) {
      const count = fs.readSync(0, buffer, filled, size - filled, null);
      if (count === 0) process.exit(1);
      filled += count;
    }
    return buffer;
  };
  process.argv.push(...JSON.parse(read(read(4).readUInt32BE())));
  // A process that the server forks must not wait for the host too.
  process.execArgv.splice(process.execArgv.indexOf('--require'), 2);
}
