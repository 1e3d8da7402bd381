import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';

/** The SDK's own client, on a `cw mcp serve` that this launcher started. */
export async function connect(launcher, options = {}) {
  const server = launcher.start(['cw', 'mcp', 'serve'], { ...options, input: null });
  let [read, poll] = [0, undefined];
  const transport: Transport = {
    async start() {
      poll = setInterval(() => {
        const lines = server.stdout.split('\n').slice(0, -1);
        for (const line of lines.slice(read)) transport.onmessage?.(JSON.parse(line));
        read = lines.length;
      }, 10).unref();
      void server.done.then(() => clearInterval(poll));
    },
    send: async (message) => server.write(`${JSON.stringify(message)}\n`),
    close: async () => server.endInput(),
  };
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  const use = async (name, args = {}, signal?) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, { signal });
    const { text } = content[0];
    return text.startsWith('{') ? JSON.parse(text) : { isError, text };
  };
  return { client, server, use };
}
