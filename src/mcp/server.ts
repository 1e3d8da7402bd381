import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import { call } from '../cli/client';
import { toCwError } from '../diagnostics/error';
import { SERVER_NAME } from '../harnesses/mcp-entry';
import type { HomePaths } from '../home/paths';
import { describeSecret, explainLine, lastDenial, scanText, secretsHere } from './reports';
import { type RunResult, Runs } from './runs';

const MAX_TEXT = 256 * 1024;
const HANG_UP_MS = 5000;
const INSTRUCTIONS =
  "CmdWarden holds the person's credentials, and gates gh, git and other tools. You can use a secret by its name, " +
  'and never need its value. Do not look for values in files or variables. When something is denied, tell the person, ' +
  'and do not try it another way.';
const READ_ONLY = { readOnlyHint: true, openWorldHint: false };

const word = z.string().refine((text) => !text.includes('\0'), 'A NUL cannot be part of a command');
// Under the minute that clients give a call.
const waitSeconds = z
  .number()
  .min(0)
  .max(100)
  .default(45)
  .describe("How long to wait for the person's answer before returning a request. 0 returns it at once.");
const ORDER = {
  command: z.array(word).min(1).describe('The program and its arguments, with no shell: ["sh", "-c", "…"] gives one.'),
  secrets: z.array(word).default([]).describe('NAME sets that variable, and VARIABLE=NAME another.'),
  envFiles: z.array(word).default([]).describe('.env files whose variables are set, with each cw://NAME filled in.'),
  cwd: word.optional().describe('The folder to run in.'),
  reason: word.optional().describe('Why it is needed, in one line. The person sees it.'),
  timeoutSeconds: z.number().int().min(1).max(3600).default(120).describe('The command is ended after this long.'),
  maxOutput: z.number().int().min(500).max(100_000).default(16_000).describe('Characters kept of each stream.'),
};

async function answer(work: Promise<object>): Promise<CallToolResult> {
  try {
    const result = await work;
    const { status, exitCode = 0 } = result as Partial<{ status: RunResult['status']; exitCode: number }>;
    return {
      content: [{ type: 'text', text: JSON.stringify(result) }],
      isError: status === 'refused' || exitCode !== 0,
    };
  } catch (error) {
    return { content: [{ type: 'text', text: toCwError(error).text }], isError: true };
  }
}

function addReports(server: McpServer, paths: HomePaths): void {
  const add = <Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    report: (input: z.output<z.ZodObject<Shape>>) => Promise<object>,
  ): void => {
    const inputSchema: z.ZodObject = z.object(shape);
    server.registerTool(name, { description, inputSchema, annotations: READ_ONLY }, (input) =>
      answer(report(input as z.output<z.ZodObject<Shape>>)),
    );
  };
  add(
    'list_allowed',
    'What you may run with no prompt: for each gated tool, whether each class of command is allowed, asked or denied, ' +
      'and the rules and sessions that refine that. The tool `inject` is run_with_secrets.',
    {},
    () => call(paths, 'mcp.standing', {}),
  );
  add(
    'explain_command',
    "A command's class, and whether the gate would allow it, ask the person or deny it. Nothing runs.",
    { command: z.string().max(MAX_TEXT).describe('A shell line, such as: git push --force') },
    ({ command }) => explainLine(paths, command),
  );
  add('list_secrets', 'The names of the secrets that hold in this project. Never their values.', {}, async () => ({
    secrets: (await secretsHere(paths)).map(({ name, hosts }) => ({ name, hosts })),
  }));
  add(
    'describe_secret',
    "One secret's kind, project, hosts and last use, and how to use it. Never its value.",
    { name: z.string() },
    ({ name }) => describeSecret(paths, name),
  );
  add('last_denial', 'Why your last refused command was refused, and what to do about it.', {}, () =>
    lastDenial(paths),
  );
  add(
    'scan_text',
    'Finds secrets in a text before you commit or send it. Gives their kinds and places, and the text with them masked.',
    { text: z.string().max(MAX_TEXT) },
    ({ text }) => scanText(paths, text),
  );
}

function addRuns(server: McpServer, runs: Runs): void {
  server.registerTool(
    'run_with_secrets',
    {
      description:
        'Runs a command with secrets in its environment. Its output shows [CmdWarden: NAME] for a value. The person ' +
        'is asked unless a rule allows it; without their answer you get a request for run_request.',
      inputSchema: z.strictObject({ ...ORDER, waitSeconds }),
    },
    ({ waitSeconds: wait, ...order }, { signal }) => answer(runs.run(order, wait, signal)),
  );
  server.registerTool(
    'run_request',
    {
      description: 'Runs the command of a request from run_with_secrets once it is approved, and gives its result.',
      inputSchema: z.strictObject({ request: z.string(), waitSeconds }),
    },
    ({ request, waitSeconds: wait }, { signal }) => answer(runs.resume(request, wait, signal)),
  );
}

/** Serves until the client hangs up. No command outlives that. */
export async function serve(paths: HomePaths, version: string): Promise<void> {
  const server = new McpServer(
    { name: SERVER_NAME, version },
    { instructions: [INSTRUCTIONS, process.env.CW_GUARD_NOTE].join('\n').trim() },
  );
  const runs = new Runs(paths);
  addReports(server, paths);
  addRuns(server, runs);
  process.on('exit', () => runs.stopAll());
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => process.exit());
  // A script that pipes its requests in closes the input before the answers come, and what is quick still gets one.
  process.stdin.on('end', () => setTimeout(() => process.exit(), HANG_UP_MS).unref());
  await server.connect(new StdioServerTransport());
}
