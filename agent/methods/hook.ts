import { shellQuote } from '../../src/diagnostics/printable';
import { posixPath } from '../../src/harden/shell-scripts';
import { findProfile } from '../../src/harnesses/lookup';
import { type After, readEvent } from '../../src/hook/dialects';
import type { HookAnswer, HookApi } from '../../src/protocol/hook';
import { maskText } from '../../src/secrets/mask-text';
import type { Call, Topic } from '../call';
import { judge } from '../hook/judge';
import { shape, text } from './checks';
import { withKeyringWait } from './keyring-wait';

/** An editor starts its hooks without the marker that its agent's commands carry, and those are what is judged. */
function asItsCommands(call: Call, harness: string): Call {
  const { agent, caller, env } = call;
  const [marker] = findProfile(harness)?.markers ?? [];
  if (caller.launcher.role !== 'editor' || !marker) return call;
  return { ...call, caller: agent.launchers.identify(caller.chain[0].pid, { ...env, [marker]: '1' }) };
}

/** Claude Code drops what start-up files do to PATH, and runs this file before each command. */
function shimsFirst({ agent, env }: Call): HookAnswer {
  const line = `export PATH=${shellQuote(posixPath(agent.paths.bin))}:"$PATH"\n`;
  return env.CLAUDE_ENV_FILE ? { append: { path: env.CLAUDE_ENV_FILE, text: `\n${line}` } } : {};
}

function masked({ agent }: Call, { output, replace }: After): HookAnswer {
  const vault = agent.store.unlocked;
  if (!vault || output === undefined) return {};
  const shown = JSON.stringify(output, (_key, value: unknown) =>
    typeof value === 'string' ? maskText(vault, value) : value,
  );
  return shown === JSON.stringify(output) ? {} : replace(JSON.parse(shown));
}

/** The harness is marked before this runs, when the caller is identified. */
async function answerHook(call: Call, { harness, payload }: HookApi['hook.run']['params']): Promise<HookAnswer> {
  const event = readEvent(payload, harness);
  if (!event) return {};
  if (event.kind === 'start') return shimsFirst(call);
  if (event.kind === 'after') return masked(call, event);
  const refusal = await judge(asItsCommands(call, harness), event);
  // One line, since some harnesses show only the first.
  return refusal ? event.deny(refusal.text.trim().replace('\n', '. ')) : {};
}

export const topic: Topic<keyof HookApi> = {
  checks: { 'hook.run': shape({ harness: text, payload: text }) },
  methods: { 'hook.run': withKeyringWait(() => 'brief', answerHook) },
};
