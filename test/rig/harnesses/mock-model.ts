import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { type ToolCall, WIRES } from './wires';

/** Gets the results so far and the tools on offer. Undefined ends the conversation. */
export type Script = (results: string[], tools: Omit<ToolCall, 'args'>[]) => Promise<ToolCall | undefined>;

/** A model that makes the tool calls of a script, and keeps all that it is sent. */
export class MockModel {
  readonly server = createServer((request, response) => {
    this.answer(request, response).catch((error) => {
      this.failure ??= error;
      response.writeHead(400).end();
    });
  });
  /** The headers and body of each request. */
  readonly sent: string[] = [];
  /** What each tool call gave, as the model saw it. */
  readonly results: string[] = [];
  /** What the script threw. */
  failure: unknown;
  script: Script = () => Promise.resolve(undefined);

  private async answer(request: IncomingMessage, response: ServerResponse) {
    const raw = await text(request);
    this.sent.push(`${request.url}\n${request.rawHeaders.join('\n')}\n${raw}`);
    const wire = WIRES.find(({ path }) => path.test(request.url!));
    if (!wire) return void response.writeHead(404, { 'content-type': 'application/json' }).end('{}');
    const body = JSON.parse(raw);
    const tools = wire.tools(body);
    const results = wire.results(body);
    this.results.push(...results.slice(this.results.length));
    // A request with no tools asks for a title or a summary.
    const call = tools.length > 0 ? await this.script(results, tools) : undefined;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of wire.events(call, `call_${this.sent.length}`)) {
      if (typeof event !== 'string' && event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  }
}
