import { realpathSync } from 'node:fs';
import psList from 'ps-list';
import { osInfo } from 'systeminformation';
import { attempt } from '../diagnostics/error';
import { programOf } from '../launcher/program';
import { platform } from '../platform';
import { type DoctorContext, type Finding, ok, orOk, warning } from './finding';
import { programBeforeShim } from './shell-checks';

export async function checkMachine(): Promise<Finding[]> {
  const { distro, release, arch, kernel } = await osInfo();
  return [ok('machine', `${distro} ${release} ${arch}, kernel ${kernel}, Node ${process.versions.node}`)];
}

/** Reads the PATH that this user's harnesses and editors started with, and changes nothing. */
export async function checkRunningPrograms(context: DoctorContext, tools: string[]): Promise<Finding[]> {
  const own = (await psList()).filter(({ uid }) => uid === process.getuid?.());
  const stale = own.flatMap(({ pid, ppid, name }) => {
    const image = platform.image(pid);
    const program = programOf(name, image, (path) => attempt(() => realpathSync(path)) ?? path);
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
