import { type Code, FIXES } from './codes';
import { printable } from './printable';

export const REFUSAL_EXIT = 77;
const EXIT_STATUS: Partial<Record<Code, number>> = {
  CW_USAGE: 2,
  CW_NO_SECRET: 2,
  CW_EXISTS: 2,
  CW_NO_TOOL: 127,
  CW_INTERNAL: 70,
};
const STORAGE_ERRORS = new Set(['ENOSPC', 'EDQUOT', 'EROFS', 'EACCES', 'EFBIG', 'EIO']);

export class CwError extends Error {
  constructor(
    readonly code: Code,
    message: string,
    readonly fix: string = FIXES[code],
  ) {
    super(message);
  }

  get exitStatus(): number {
    return EXIT_STATUS[this.code] ?? REFUSAL_EXIT;
  }

  /** The two lines that go to standard error. */
  get text(): string {
    return `CmdWarden: ${this.code}: ${printable(this.message)}\n${printable(this.fix)}\n`;
  }
}

export function errnoOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function toCwError(error: unknown): CwError {
  // What `await import()` loads is a bundle of its own, with its own copy of the class, so the shape decides.
  if (error instanceof Error && 'fix' in error && 'exitStatus' in error) return error as CwError;
  const message = error instanceof Error ? error.message : String(error);
  return STORAGE_ERRORS.has(errnoOf(error) ?? '')
    ? new CwError('CW_STORAGE', `a file could not be read or written (${message})`)
    : new CwError('CW_INTERNAL', message);
}

/** Runs something whose failure only means "not there", such as reading a process that has just exited. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
