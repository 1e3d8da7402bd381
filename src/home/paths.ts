import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where everything under `$CW_HOME` lives. The runner knows `launch`, `run` and `runtime` too. */
export function homePaths(root: string) {
  const run = join(root, 'run');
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
    settings: join(root, 'settings.json'),
    throwaway: join(root, 'throwaway.json'),
    /** The placeholder proxy's address, and the files that its clients read. */
    proxy: join(root, 'proxy'),
    locked: join(root, 'locked'),
    run,
    socket: join(run, 'agent.sock'),
    sshSocket: join(run, 'ssh.sock'),
    log: join(run, 'agent.log'),
  } as const;
}

export type HomePaths = ReturnType<typeof homePaths>;

export function homeFromEnvironment(): HomePaths {
  return homePaths(resolve(process.env.CW_HOME || join(homedir(), '.cmdwarden')));
}
