// Links need a privilege on Windows. So a shim is a copy of the runner, and `current` is a file that names a build.
import { copyFileSync, existsSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attempt } from '../../diagnostics/error';
import { renameOver, writeDurably } from '../../home/files';
import type { HomePaths } from '../../home/paths';
import type { Files } from '../files';

const EXTENSIONS = ['.com', '.exe', '.bat', '.cmd'];
const RETIRED = 'retired-';
const PROGRAM = /(\.exe|\.node|\\retired-\d+)$/;

const currentBuildId = ({ runtime }: HomePaths): string | undefined =>
  attempt(() => readFileSync(join(runtime, 'current'), 'utf8'));
const currentBuild = (paths: HomePaths): string => join(paths.runtime, currentBuildId(paths) ?? 'current');
const runnerOf = (paths: HomePaths): string => join(currentBuild(paths), 'cw-runner.exe');

/** A running program, such as the `cw.exe` that asked for this, can be moved but not deleted. */
function removeShim({ run }: HomePaths, file: string, replacement?: string): void {
  if (existsSync(file)) renameOver(file, join(run, `${RETIRED}${process.hrtime.bigint()}`));
  if (replacement) renameOver(replacement, file);
  for (const name of readdirSync(run)) if (name.startsWith(RETIRED)) attempt(() => rmSync(join(run, name)));
}

function isShim(paths: HomePaths, file: string): boolean {
  return attempt(() => readFileSync(file).equals(readFileSync(runnerOf(paths)))) ?? false;
}

function placeShim(paths: HomePaths, file: string): void {
  // A file that is moved keeps the rules of the folder that it was made in, and those of `run` shut a sandbox out.
  const draft = join(paths.runtime, 'shim.cw-draft');
  copyFileSync(runnerOf(paths), draft);
  // One step, which leaves no moment without a shim, unless the old one is running.
  if (!attempt(() => (renameSync(draft, file), true))) removeShim(paths, file, draft);
}

function setCurrentBuild(paths: HomePaths, id: string): void {
  const inBin = (attempt(() => readdirSync(paths.bin)) ?? []).map((name) => join(paths.bin, name));
  const shims = inBin.filter((file) => isShim(paths, file));
  writeDurably(join(paths.runtime, 'current'), id);
  for (const file of shims) if (!isShim(paths, file)) placeShim(paths, file);
}

/** What is running goes to the temporary folder, which Windows cleans. */
function removeAll(path: string): void {
  const remove = (): boolean => (rmSync(path, { recursive: true, force: true }), true);
  if (attempt(remove)) return;
  const inside = attempt(() => readdirSync(path, { recursive: true, encoding: 'utf8' })) ?? [];
  for (const file of inside.map((name) => join(path, name)).filter((each) => PROGRAM.test(each))) {
    const aside = join(tmpdir(), `cmdwarden-${RETIRED}${process.hrtime.bigint()}`);
    if (!attempt(() => (rmSync(file), true))) renameOver(file, aside);
  }
  remove();
}

export const windowsFiles: Files = {
  executable: (name) => `${name}.exe`,
  candidates: (name) =>
    EXTENSIONS.includes(name.slice(-4).toLowerCase()) ? [name] : EXTENSIONS.map((extension) => name + extension),
  currentBuild,
  currentBuildId,
  setCurrentBuild,
  isShim,
  placeShim,
  removeShim,
  removeAll,
};
