// The command line of a hook, for the shell that its harness starts.
import { shellQuote } from '../diagnostics/printable';
import type { HookSupport } from './types';

export interface HookLine {
  /** The plain call, by which an entry is known as CmdWarden's. */
  mark: string;
  line(flags?: string): string;
}

export function posixLine(cw: string, harness: string, { failsClosed }: HookSupport): HookLine {
  const mark = `${shellQuote(cw)} hook run ${harness}`;
  return { mark, line: (flags = '') => `${failsClosed ? `test ! -x ${shellQuote(cw)} || exec ` : ''}${mark}${flags}` };
}

/**
 * One spelling for PowerShell, Git Bash and cmd, since a harness picks among them as it runs, and reads other
 * harnesses' hooks too. PowerShell would only print a path that starts with a quote, so single folders are quoted.
 */
export function anyShellPath(path: string): string {
  const quoted = (name: string): string =>
    name.replace(/([$`!“”„]+)|[^$`!“”„]+/g, (run, isLive: unknown) => (isLive ? `'${run}'` : `"${run}"`));
  return path
    .split(/[\\/]/)
    .map((name) => (/^[\p{L}\p{N}_.:-]*$/u.test(name) ? name : quoted(name)))
    .join('/');
}

/** A harness that fails closed, or reads the exit code, always starts PowerShell there. */
export function windowsLine(cw: string, harness: string, { failsClosed, deniesByStatus }: HookSupport): HookLine {
  const program = anyShellPath(cw);
  const mark = `${program} hook run ${harness}`;
  const line = (flags = ''): string => {
    // PowerShell would turn any failure into 1.
    const call = `${mark}${flags}${deniesByStatus ? '; exit $LASTEXITCODE' : ''}`;
    return failsClosed ? `if (Test-Path -LiteralPath ${program}) { ${call} }` : call;
  };
  return { mark, line };
}
