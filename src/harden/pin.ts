import { createHash } from 'node:crypto';
import { constants, createReadStream, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, parse, resolve } from 'node:path';
import { isAccessible } from '../common/paths';
import { outputOf } from '../common/run-program';
import { attempt, CwError } from '../diagnostics/error';
import { writeJson } from '../home/files';
import { platform } from '../platform';
import { isWindows } from '../platform/choose';
import { homeVariables } from '../platform/windows/environment';
import type { Pin } from '../policy/types';

const MAX_LINKS = 40;
/** `az --version` looks for updates on the web. */
const VERSION_ARGUMENTS = new Map([
  ['az', ['version']],
  ['ssh', ['-V']],
  ['kubectl', ['version', '--client']],
]);
/** A tool that CmdWarden starts reports to nobody, and looks up no update or instance metadata. */
export const QUIET = {
  GH_NO_UPDATE_NOTIFIER: '1',
  GH_TELEMETRY: 'false',
  AWS_EC2_METADATA_DISABLED: 'true',
  AZURE_CORE_COLLECT_TELEMETRY: '0',
  DO_NOT_TRACK: '1',
};

/** A program's file as `platform.image` spells it. */
export const imagePath = (path: string): string | undefined =>
  attempt(() => platform.comparablePath(realpathSync.native(path)));

export function pinStamp(path: string): string | undefined {
  const stat = attempt(() => statSync(path, { bigint: true }));
  return stat && `${stat.dev}:${stat.ino}:${stat.size}:${stat.ctimeNs}`;
}

/** Whether the next run that gets a credential's value would ask about this binary. */
export async function hasChanged({ path, stamp, sha256 }: Pick<Pin, 'path'> & Partial<Pin>): Promise<boolean> {
  return pinStamp(path) !== stamp && userCanWrite(path) && (await hashFile(path)) !== sha256;
}

export async function hashFile(path: string): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 })) hash.update(chunk as Buffer);
  return hash.digest('hex');
}

/** In an empty home, since gh migrates its config and writes state on any command. */
async function versionOf(path: string): Promise<string> {
  const home = await mkdtemp(join(tmpdir(), 'cw-pin-'));
  // Without this file, az looks for updates on its first run.
  writeJson(join(home, '.azure/versionCheck.json'), { versions: { core: { local: '0' } } });
  const PATH = [dirname(path), dirname(process.execPath), isWindows ? platform.trustedPath : '/usr/bin:/bin'];
  const env = { ...QUIET, ...homeVariables(home), PATH: PATH.join(delimiter) };
  const { name } = parse(path);
  const options = { env, cwd: home, readsErrors: name === 'ssh' };
  const output = await outputOf(path, VERSION_ARGUMENTS.get(name) ?? ['--version'], options);
  await rm(home, { recursive: true, force: true });
  return /\d+(?:\.\d+)+/.exec(output ?? '')?.[0] ?? 'unknown';
}

/** Runs the program to learn its version, so it is only for one that is accepted. */
export async function pinTool(path: string, keepLogin: boolean): Promise<Pin> {
  // The stamp comes first, so that a change while hashing shows on the next run.
  const stamp = pinStamp(path);
  if (!stamp) throw new CwError('CW_NO_TOOL', `${path} does not exist`);
  const [sha256, version] = await Promise.all([hashFile(path), versionOf(path)]);
  return { path, sha256, stamp, version, keepLogin };
}

/** Whether this user could change what `path` runs: the file, a link on the way, or a folder above any of them. */
export function userCanWrite(path: string, linksLeft = MAX_LINKS): boolean {
  const stat = attempt(() => lstatSync(path));
  const folder = dirname(path);
  if (!stat || linksLeft === 0) return true;
  if (folder !== path && userCanWrite(folder, linksLeft)) return true;
  if (stat.isSymbolicLink()) return userCanWrite(resolve(realpathSync(folder), readlinkSync(path)), linksLeft - 1);
  // An owner can give themselves the right.
  return stat.uid === process.getuid?.() || isAccessible(path, constants.W_OK);
}
