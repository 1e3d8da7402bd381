// The four model APIs that harnesses speak, as far as a scripted model needs them.

export interface ToolCall {
  name: string;
  args: object;
  /** Codex groups the tools of an MCP server. */
  namespace?: string;
}

export interface Wire {
  path: RegExp;
  tools(body): Omit<ToolCall, 'args'>[];
  /** The text of each tool result in a request. */
  results(body): string[];
  /** Server-sent events that make this call, or without one say "done". */
  events(call: ToolCall | undefined, id: string): (string | { type?: string; [key: string]: unknown })[];
}

const textOf = (content): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? '').join('\n') : String(content ?? '');
const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 };

const messages: Wire = {
  path: /^\/v1\/messages(\?|$)/,
  tools: ({ tools = [] }) => tools.map(({ name }) => ({ name })),
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter(({ type }) => type === 'tool_result')
      .map(({ content }) => textOf(content)),
  events: (call, id) => [
    { type: 'message_start', message: { id, type: 'message', role: 'assistant', model: 'mock', content: [], usage } },
    {
      type: 'content_block_start',
      index: 0,
      content_block: call ? { type: 'tool_use', id, name: call.name, input: {} } : { type: 'text', text: '' },
    },
    {
      type: 'content_block_delta',
      index: 0,
      delta: call
        ? { type: 'input_json_delta', partial_json: JSON.stringify(call.args) }
        : { type: 'text_delta', text: 'done' },
    },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
    { type: 'message_stop' },
  ],
};

const responses: Wire = {
  path: /^\/v1\/responses/,
  tools: ({ tools = [] }) =>
    tools.flatMap(({ name = '', tools: inner }) =>
      inner ? inner.map((tool) => ({ name: tool.name, namespace: name })) : [{ name }],
    ),
  results: ({ input }) =>
    input.filter(({ type }) => type === 'function_call_output').map(({ output }) => textOf(output)),
  events: (call, id) => [
    { type: 'response.created', response: { id } },
    {
      type: 'response.output_item.done',
      item: call
        ? {
            type: 'function_call',
            call_id: id,
            name: call.name,
            namespace: call.namespace,
            arguments: JSON.stringify(call.args),
          }
        : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'done' }] },
    },
    { type: 'response.completed', response: { id, usage } },
  ],
};

const generateContent: Wire = {
  path: /:streamGenerateContent/,
  tools: ({ tools = [] }) => tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations),
  results: ({ contents }) =>
    contents
      .flatMap(({ parts }) => parts)
      .flatMap(({ functionResponse }) =>
        functionResponse ? [Object.values(functionResponse.response).join('\n')] : [],
      ),
  events(call) {
    const part = call ? { functionCall: { name: call.name, args: call.args } } : { text: 'done' };
    return [{ candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] }];
  },
};

const chatCompletions: Wire = {
  path: /^\/v1\/chat\/completions/,
  tools: ({ tools = [] }) => tools.map((tool) => ({ name: tool.function?.name ?? '' })),
  results: ({ messages }) => messages.filter(({ role }) => role === 'tool').map(({ content }) => textOf(content)),
  events(call, id) {
    const chunk = (delta, finish_reason) => ({
      id,
      object: 'chat.completion.chunk',
      created: 1,
      model: 'mock',
      choices: [{ index: 0, delta, finish_reason }],
    });
    const used = call && { name: call.name, arguments: JSON.stringify(call.args) };
    const delta = used ? { tool_calls: [{ index: 0, id, type: 'function', function: used }] } : { content: 'done' };
    return [chunk({ role: 'assistant', ...delta }, null), chunk({}, call ? 'tool_calls' : 'stop'), '[DONE]'];
  },
};

export const WIRES = [messages, responses, generateContent, chatCompletions];
