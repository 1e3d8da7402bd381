import { CwError, toCwError } from '../diagnostics/error';
import type { ErrorFrame } from './frames';

export function errorFrame(cause: unknown): ErrorFrame {
  const { code, message, fix, text, exitStatus } = toCwError(cause);
  return { error: { code, message, fix, text, exitStatus } };
}

export function errorIn({ error: { code, message, fix } }: ErrorFrame): CwError {
  return new CwError(code, message, fix);
}
