import { cpSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startKeyring } from '../test/rig/desktop';
import { World, type WorldOptions } from '../test/rig/world';
import type { Variant } from './timer';

export interface MachineOptions extends WorldOptions {
  /** gh is /bin/true, so that all of a gated command's time is the shim's. */
  instantGh?: boolean;
  /** The vault opens with the system keyring, as a cold agent needs. */
  keyring?: boolean;
  /** Hosts with a login. */
  hosts?: number;
}

/** A command of gh or git. */
export interface Command extends Omit<Variant, 'env'> {
  argv: ['gh' | 'git', ...string[]];
}

/** The host is `localhost:PORT`, which neither side reaches through a proxy. */
export const DIRECT: WorldOptions = { host: 'localhost', proxy: false };
export const PR_LIST: Command = { argv: ['gh', 'pr', 'list'], output: /An open change/ };
export const API_USER: Command = { argv: ['gh', 'api', 'user'], output: /"login":\s*"tester"/ };
export const FETCH: Command = { argv: ['git', 'fetch', '--verbose'], output: /\[up to date\] +main/ };
export const REV_PARSE: Command = { argv: ['git', 'rev-parse', 'HEAD'], output: /^[0-9a-f]{40}\n$/ };
/** From the remote `disk`, which is a folder. */
export const DISK_FETCH: Command = { ...FETCH, argv: [...FETCH.argv, 'disk'] };

const SYSTEM_AUTHORITIES = '/etc/ssl/certs/ca-certificates.crt';

/** With a login in the vault, each run is sealed. */
const LOGINS = {
  '.aws/credentials': '[default]\naws_access_key_id = AKIAFAKE\naws_secret_access_key = fake-secret\n',
  '.azure/msal_token_cache.json': '{"RefreshToken": {"user": {"secret": "fake-refresh-token"}}}',
  '.docker/config.json': '{"auths": {"registry.example.com": {"identitytoken": "fake-identity-token"}}}',
  '.npmrc': '//registry.example.com/:_authToken=fake-npm-token\n',
  '.kube/config': `current-context: main
contexts: [{ name: main, context: { cluster: main, user: main } }]
clusters: [{ name: main, cluster: { server: 'https://cluster.example.com' } }]
users: [{ name: main, user: { token: fake-cluster-token } }]`,
};

/** Hardens /bin/true under each name, with a login. Returns the folder of those tools, which joins PATH. */
export async function hardenInstantTools(world: World, tools: string[]): Promise<string> {
  const folder = world.mkdir('instant');
  for (const tool of tools) symlinkSync('/bin/true', join(folder, tool));
  world.env.PATH = `${world.paths.bin}:${folder}:${world.env.PATH}`;
  for (const [path, content] of Object.entries(LOGINS)) world.write(path, content, 0o600);
  await world.terminal.ok(['cw', 'harden', ...tools]);
  return folder;
}

/** A hardened world with a clone, and beside its HOME a copy from before `cw harden`, for the bare tools. */
export class Machine {
  private readonly bareEnv: Record<string, string>;

  private constructor(readonly world: World) {
    // gh sends no stored login to a host with a port.
    const token: Record<string, string> = world.env.GH_HOST ? { GH_ENTERPRISE_TOKEN: world.github.token } : {};
    this.bareEnv = { HOME: join(world.root, 'bare'), PATH: world.env.PATH!, ...token };
  }

  static async with<Result>(options: MachineOptions, use: (machine: Machine) => Promise<Result>): Promise<Result> {
    const world = await World.start(options);
    try {
      const machine = new Machine(world);
      await machine.furnish(options);
      await machine.harden(options);
      return await use(machine);
    } finally {
      await world.stop();
    }
  }

  bare({ argv: [tool, ...args], ...rest }: Command): Variant {
    return { ...rest, argv: [this.world.real[tool], ...args], env: this.bareEnv };
  }

  gated({ argv: [tool, ...args], ...rest }: Command): Variant {
    return { ...rest, argv: [join(this.world.paths.bin, tool), ...args] };
  }

  /** Reads the running agent's /proc entry, and asks nothing of the agent after that. */
  async agentProbe(): Promise<{ megabytes(field: 'VmRSS' | 'VmHWM'): Promise<number>; cpuMs(): Promise<number> }> {
    const { system } = this.world;
    const { pid } = await this.world.cwJson('agent status');
    return {
      megabytes: async (field) =>
        (Number(await system.ok(`awk '/^${field}:/ { print $2 }' /proc/${pid}/status`)) * 1024) / 1e6,
      cpuMs: async () =>
        Number(await system.ok(`awk '{ ns += $1 } END { print ns / 1e6 }' /proc/${pid}/task/*/schedstat`)),
    };
  }

  private async furnish({ hosts = 1 }: MachineOptions): Promise<void> {
    const { world } = this;
    const authorities = readFileSync(SYSTEM_AUTHORITIES, 'utf8') + world.network.authority.pem;
    world.env.SSL_CERT_FILE = world.env.GIT_SSL_CAINFO = world.write(join(world.root, 'bundle.pem'), authorities);
    world.login();
    for (let count = 1; count < hosts; count++) world.login(await world.network.addHost(`ghe${count}.example.com`));
    world.github.addPullRequest({ repo: 'acme/widgets', title: 'An open change', headRefName: 'open' });
    await world.clone({ push: true });
    await world.terminal.ok('git clone -q --bare . ~/disk.git && git remote add disk ~/disk.git && git fetch -q disk');
    const home = this.bareEnv.HOME!;
    for (const name of ['.config', '.gitconfig']) cpSync(world.path(name), join(home, name), { recursive: true });
    world.own(home);
  }

  private async harden({ instantGh, keyring }: MachineOptions): Promise<void> {
    const { world } = this;
    if (instantGh) {
      rmSync(world.real.gh);
      symlinkSync('/bin/true', world.real.gh);
    }
    if (!keyring) return void (await world.harden());
    await startKeyring(world);
    await world.terminal.ok('cw unlock && cw harden gh git');
    world.env.PATH = `${world.paths.bin}:${world.env.PATH}`;
  }
}
