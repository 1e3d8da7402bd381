import { execFile } from 'node:child_process';
import type { Environment } from '../../src/classify/types';
import { isProgram } from '../../src/common/paths';
import { CwError } from '../../src/diagnostics/error';
import { programsOnPath } from '../../src/harden/find-tool';
import { MAX_VALUE_BYTES, type NamedSecret } from '../../src/secrets/types';
import type { Vault } from '../../src/vault/vault';
import type { Call } from '../call';
import { isPersonsOwnCommand } from '../pipeline';

const PROGRAM_NOTE = '1password program';
/** Time to answer 1Password's own prompt, within what a harness waits. */
const PATIENCE_MS = 90_000;
const NOTICE_MS = 2000;

/** The person's OP_* variables, which may hold a session. They stay in memory, and go when the vault locks. */
const signIns = new WeakMap<Vault, Environment>();

/** Which `op` runs, and as whom, is for the person's own terminal to say. */
export function learnOnePassword(call: Call): void {
  if (!isPersonsOwnCommand(call)) return;
  const { vault } = call.agent.store;
  const [program] = programsOnPath('op', call.env.PATH);
  if (program && program !== vault.note(PROGRAM_NOTE)) vault.setNote(PROGRAM_NOTE, program);
  const variables = Object.entries(call.env).filter(([name]) => name.startsWith('OP_'));
  if (variables.length > 0) signIns.set(vault, Object.fromEntries(variables));
}

export async function readOnePassword(call: Call, { name }: NamedSecret, reference: string): Promise<string> {
  const { gate, store, desktop } = call.agent;
  const memory = gate.grants.memoryFor(call.caller.launcher.process, name);
  const kept = memory?.get(reference);
  if (kept !== undefined) return kept;
  learnOnePassword(call);
  const program = store.vault.note<string>(PROGRAM_NOTE);
  if (!program || !isProgram(program)) {
    const fix = `Ask the person to install the 1Password CLI, and to use ${name} once in their own terminal.`;
    throw new CwError('CW_SOURCE', `${name} is kept in 1Password, and its \`op\` program was not found`, fix);
  }
  const env = { ...desktop.dialogEnv, ...signIns.get(store.vault) };
  const timer = setTimeout(() => call.emit({ notice: 'CmdWarden: waiting for 1Password\n' }), NOTICE_MS);
  const value = await new Promise<string>((resolve, reject) => {
    const options = { env, cwd: '/', timeout: PATIENCE_MS, killSignal: 'SIGKILL', maxBuffer: MAX_VALUE_BYTES } as const;
    const op = execFile(program, ['read', '--no-newline', reference], options, (error, stdout, stderr) => {
      if (!error && stdout !== '') return resolve(stdout);
      const said = stderr.trim().split('\n')[0]?.slice(0, 300) || (error?.killed ? 'it was stopped' : 'no value came');
      reject(new CwError('CW_SOURCE', `1Password did not give ${name}: ${said}`));
    });
    op.stdin?.end();
    void call.closed.then(() => op.kill('SIGKILL'));
  }).finally(() => clearTimeout(timer));
  memory?.set(reference, value);
  return value;
}
