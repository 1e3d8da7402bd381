import { buildFile } from '../addon';

/** `rust-runner/runner/src/os/confine`. */
export interface RunnerOptions {
  /** The command that builds the namespaces. */
  bwrap?: string[];
  /** Where that puts the real root, from which the runner mounts the next two. Then it makes `seal` read-only. */
  outside?: string[];
  bind?: string[];
  'bind-read'?: string[];
  seal?: string[];
  /** What Landlock governs, and then the paths that it grants. */
  landlock: string[];
  read?: string[];
  write?: string[];
  connect?: string[];
}

export const runnerPath = (): string => buildFile('cw-runner');

export function confinedCommand(options: RunnerOptions, argv: string[]): [string, ...string[]] {
  const words = Object.entries(options).flatMap(([name, values]: [string, string[]]) =>
    values.map((value) => `${name}=${value}`),
  );
  return [runnerPath(), '--confine', ...words, ...(argv.length > 0 ? ['--', ...argv] : [])];
}
