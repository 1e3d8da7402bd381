import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** On macOS; Linux takes four more. */
const MAX_SOCKET_BYTES = 103;

/** Stands for a `run` folder whose path is too long for a socket's, or that ssh would expand. It outlives a restart. */
function linkFor(run: string): string | undefined {
  if (Buffer.byteLength(join(run, 'ssh.sock')) <= MAX_SOCKET_BYTES && !run.includes('${')) return undefined;
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256').update(run).digest('hex');
  return `/var/tmp/cmdwarden-${hash.slice(0, 24)}`;
}

/** Where everything under `$CW_HOME` lives. The runner knows `launch`, `run` and `runtime` too. */
export function homePaths(root: string) {
  const run = join(root, 'run');
  const runLink = linkFor(run);
  return {
    root,
    bin: join(root, 'bin'),
    /** One folder a build, and the link `current`. */
    runtime: join(root, 'runtime'),
    launch: join(root, 'launch.json'),
    vault: join(root, 'vault.json'),
    vaultCopy: join(root, 'vault.copy.json'),
    lastUse: join(root, 'last-use'),
    policy: join(root, 'policy.json'),
    packs: join(root, 'packs.json'),
    journal: join(root, 'journal.json'),
    harnessFiles: join(root, 'harness-files.json'),
    audit: join(root, 'audit'),
    /** How far the audit log has been sent to a team's collector. */
    auditExport: join(root, 'audit-export.json'),
    /** The scripts that put the shims on a shell's PATH. */
    shell: join(root, 'shell'),
    settings: join(root, 'settings.json'),
    throwaway: join(root, 'throwaway.json'),
    /** The placeholder proxy's address, and the files that its clients read. */
    proxy: join(root, 'proxy'),
    locked: join(root, 'locked'),
    run,
    socket: join(run, 'agent.sock'),
    runLink,
    sshSocket: join(runLink ?? run, 'ssh.sock'),
    log: join(run, 'agent.log'),
  } as const;
}

export type HomePaths = ReturnType<typeof homePaths>;

export function homeFromEnvironment(): HomePaths {
  return homePaths(resolve(process.env.CW_HOME || join(homedir(), '.cmdwarden')));
}
