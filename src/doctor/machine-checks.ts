import { freemem, release, type } from 'node:os';
import { mem } from 'systeminformation/mem';
import type { CommandContext } from '../cli/context';
import { platform } from '../platform';
import { isWindows } from '../platform/choose';
import { type Finding, ok, orOk, warning } from './finding';
import { runningPrograms } from './processes';
import { programBeforeShim } from './shell-checks';

/** Not from `osInfo`, which looks the host's name up on the network. */
export async function checkMachine(): Promise<Finding[]> {
  // On Windows the library would start PowerShell for it.
  const available = isWindows ? freemem() : (await mem()).available;
  const memory = `${(available / 1e9).toFixed(1)} GB of memory free`;
  return [
    ok('machine', `${type()} ${release()} ${process.arch}, Node ${process.versions.node}, ${memory}`),
    ok('sealed', platform.protection.sealed),
    ok('mark', `a harness is marked with ${platform.protection.mark}`),
  ];
}

/** Reads the PATH that this user's harnesses and editors started with, and changes nothing. */
export async function checkRunningPrograms(context: CommandContext, tools: string[]): Promise<Finding[]> {
  const own = await runningPrograms();
  if (!own)
    return [warning('restart', 'running programs cannot be listed', 'Install `ps`, or restart your harnesses.')];
  const stale = own.flatMap(({ pid, ppid, image, program }) => {
    const label = program.harness?.name ?? (program.role === 'editor' ? program.name : undefined);
    return label && programBeforeShim(image.env.PATH ?? '', tools, context) ? [{ pid, ppid, label }] : [];
  });
  const topmost = stale.filter(
    ({ ppid, label }) => !stale.some((other) => other.pid === ppid && other.label === label),
  );
  const findings = topmost.map(({ pid, label }) =>
    warning(
      'restart',
      `${label} (pid ${pid}) started without the shims first on its PATH`,
      'Restart it from a new terminal.',
    ),
  );
  return orOk(findings, 'restart', 'no running harness or editor misses the shims');
}
