// A refusal tells a model to ask "the person". When the person typed the command, it speaks to them instead.
import { type Code, FIXES } from '../src/diagnostics/codes';
import { CwError } from '../src/diagnostics/error';
import { commandLine } from '../src/diagnostics/printable';
import { type Caller, isAgent } from './identity/launchers';

const OWN_FIXES: Partial<Record<Code, string>> = {
  CW_DENIED: 'It was not carried out.',
  CW_POLICY: '`cw explain -- COMMAND` says why, and `cw policy list` shows what you can change.',
  CW_NO_GATE: 'Approve it, then run the same command again.',
  CW_TIMEOUT: 'Approve it, then run the same command again.',
  CW_LOCKED: 'Run `cw unlock`. Your logins are fine.',
  CW_PIN_CHANGED: 'Check the new binary, and accept it with `cw harden TOOL`.',
  CW_TAMPERED: 'Run `cw doctor --fix`, which restores the sealed copy.',
};

function isTypedByPerson({ chain: [own], launcher }: Caller, { code }: CwError): boolean {
  // While the vault is closed, no launcher has a kind.
  const mayBeTerminal = (code === 'CW_LOCKED' || code === 'CW_TAMPERED') && !isAgent(launcher);
  return own.inForeground && (launcher.kind === 'terminal' || mayBeTerminal);
}

function mayBeNewTerminal({ chain, launcher }: Caller): boolean {
  const shell = chain[chain.indexOf(launcher.process) - 1];
  const hostsPerson = chain[0].inForeground && Boolean(shell?.program.interactive);
  return hostsPerson && launcher.kind === null && !isAgent(launcher) && launcher.role !== 'multiplexer';
}

export function wordedFor(caller: Caller, error: unknown): unknown {
  if (!(error instanceof CwError) || error.fix !== FIXES[error.code]) return error;
  if (error.code === 'CW_NO_GATE' && mayBeNewTerminal(caller)) {
    const enrol = commandLine(['cw', 'policy', 'enroll', '--kind', 'terminal', '--key', caller.launcher.key]);
    const lead = `${caller.launcher.name} is not enrolled. If it is a terminal of yours, run \`${enrol}\` in one that is.`;
    return new CwError(error.code, error.message, `${lead} If you are an AI agent: ${error.fix}`);
  }
  if (!isTypedByPerson(caller, error)) return error;
  const message = error.message
    .replace(/^the person denied/, 'you denied')
    .replace(/^this needs the person's/, 'this needs your');
  return new CwError(error.code, message, OWN_FIXES[error.code] ?? error.fix);
}
