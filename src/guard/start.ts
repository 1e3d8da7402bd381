import { existsSync, mkdirSync, writeFileSync, writeSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import type { Environment } from '../classify/types';
import { call } from '../cli/client';
import { creationLines, openVault } from '../cli/open-vault';
import { userHome } from '../common/user-files';
import { attempt, CwError } from '../diagnostics/error';
import { commandLine } from '../diagnostics/printable';
import { profileNamed } from '../harnesses/lookup';
import type { Profile } from '../harnesses/types';
import type { HomePaths } from '../home/paths';
import { GUARD_VARIABLE, guardValue } from '../launcher/guarded';
import { platform } from '../platform';
import { isBatchFile } from '../platform/batch-files';
import { isWithin, resolvedPath } from '../platform/confinement/paths';
import type { Boundary } from '../platform/confinement/types';
import { shellVariables } from '../proxy/environment';
import { referenceTo } from '../secrets/reference';
import { agentVariables } from '../ssh/environment';
import { adapterOf, ownPlaces, startOf } from './adapters';
import { startNotice } from './describe';
import { noteText, writeNote } from './note';
import { confinementFor, type GuardPlan, type Options, systemConfinement } from './plan';

/** They lead to what is out of reach, and a program does better knowing that there is none. */
const DESKTOP_VARIABLES = ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'DBUS_SESSION_BUS_ADDRESS', 'TMUX', 'TMUX_PANE'];

const say = (text: string): void => void attempt(() => writeSync(2, text));

async function ensureVault(paths: HomePaths): Promise<void> {
  if ((await call(paths, 'status', {})).vault === 'unlocked') return;
  // A harness must not show the person a prompt for their passphrase.
  if ((await call(paths, 'whoami', {})).key.startsWith('harness:'))
    throw new CwError('CW_LOCKED', 'the vault is not open');
  const opened = await openVault(paths);
  if (opened.created) say(`${creationLines(opened).join('\n')}\n`);
}

/** It would make these itself on its first start, and inside it may not. */
function makeOwnPlaces(profile: Profile, env: Environment): void {
  const { folders, files } = ownPlaces(profile, env);
  const caches = [env.XDG_CACHE_HOME || join(userHome(env), '.cache'), join(userHome(env), '.npm')];
  for (const folder of [...folders, ...caches, ...files.map(dirname)])
    attempt(() => mkdirSync(folder, { recursive: true, mode: 0o700 }));
  for (const file of files)
    if (!existsSync(file)) attempt(() => writeFileSync(file, '{}\n', { mode: 0o600, flag: 'wx' }));
}

/** Makes it and adds it to the boundary, where the usual temporary folder will not do. */
function ownTemporary(boundary: Boundary, path: string): Environment {
  const confinement = systemConfinement();
  const folder = resolvedPath(path);
  if (!confinement.needsOwnTemporary && confinement.takesNewFiles(boundary, dirname(folder))) return {};
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const paths of [boundary.writable, boundary.sockets]) paths.push(folder);
  return { TMPDIR: folder, CLAUDE_CODE_TMPDIR: folder };
}

function withoutDesktop(boundary: Boundary, env: Environment): Environment {
  const agent = env.SSH_AUTH_SOCK && resolvedPath(env.SSH_AUTH_SOCK);
  const isReachable = agent && boundary.sockets.some((folder) => isWithin(agent, folder));
  const gone = [...DESKTOP_VARIABLES, ...(isReachable ? [] : ['SSH_AUTH_SOCK'])];
  return Object.fromEntries(gone.map((name) => [name, undefined]));
}

/** Turns this process into the harness, so that the terminal, signals and exit status are its own. */
export async function startGuarded(paths: HomePaths, options: Options, plan: GuardPlan): Promise<never> {
  const env = { ...process.env };
  const profile = profileNamed(plan.harness);
  await ensureVault(paths);
  const proxy = shellVariables(paths, await call(paths, 'proxy.start', {}), env);
  const secrets = plan.replaced.map((each) => ({ ...each, value: env[each.variable] ?? '' }));
  const { variables, socket, folder, temporary } = await call(paths, 'guard.start', {
    harness: profile.id,
    secrets,
    allowed: plan.allowed,
  });

  const note = variables.length > 0 ? writeNote(paths, noteText(variables, plan.allowed.map(commandLine))) : undefined;
  const [adapter, start] = [adapterOf(profile), startOf(profile, env, options)];
  const flags = plan.takesItsFlags ? adapter.args?.(start, note) : undefined;
  const folders = (env.PATH ?? platform.trustedPath).split(delimiter).filter((each) => each !== paths.bin);
  const changes: Environment = {
    ...proxy,
    ...Object.fromEntries(variables.map(({ variable, name }) => [variable, referenceTo(name)])),
    ...(note && { CW_GUARD_NOTE: note.text, ...adapter.env?.(start, note) }),
    ...(existsSync(paths.sshSocket) && agentVariables(env, paths)),
    PATH: [paths.bin, ...folders].join(delimiter),
    [GUARD_VARIABLE]: guardValue(profile.id, process.pid),
  };
  // No line break reaches a batch file, as which npm installs a harness on Windows.
  const own = (flags ?? []).map((flag) => (isBatchFile(plan.program) ? flag.replaceAll('\n', ' ') : flag));
  let argv = [plan.program, ...own, ...options.args];

  if (options.confine) makeOwnPlaces(profile, env);
  // The plan's own boundary is from before the agent and this function made their files.
  const confined = confinementFor(
    paths,
    { ...options, allowSockets: [...options.allowSockets, socket] },
    env,
    secrets.map(({ value }) => value),
  );
  if (process.stderr.isTTY) say(startNotice(plan, env));
  if (confined) {
    const { boundary } = confined;
    Object.assign(changes, withoutDesktop(boundary, { ...env, ...changes }), ownTemporary(boundary, temporary));
    argv = systemConfinement().enter(boundary, { argv, env: { ...env, ...changes }, folder });
  }
  const cause = platform.replaceProcess(argv, changes);
  const fix = "Check the program, and a script's first line, such as #!/bin/sh.";
  throw new CwError('CW_NO_TOOL', `${plan.program} does not start: ${cause}`, fix);
}
