import { readlinkSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { isWindows } from './choose';
import { windowsFiles } from './windows/files';

/** How a system names programs, and makes one file stand for another. */
export interface Files {
  /** The file name of one of CmdWarden's own programs. */
  executable(name: string): string;
  /** The files that a shell tries for this name or path, in order. */
  candidates(name: string): string[];
  /** The folder of the build that the shims run. */
  currentBuild(paths: HomePaths): string;
  currentBuildId(paths: HomePaths): string | undefined;
  /** Changes it without a moment in which there is none. */
  setCurrentBuild(paths: HomePaths, id: string): void;
  isShim(paths: HomePaths, file: string): boolean;
  placeShim(paths: HomePaths, file: string): void;
  removeShim(paths: HomePaths, file: string): void;
  /** A file or a folder, also one that holds a program which is running. */
  removeAll(path: string): void;
}

const SHIM_TARGET = join('..', 'runtime', 'current', 'cw-runner');

function relink(link: string, target: string): void {
  const draft = `${link}.cw-draft`;
  rmSync(draft, { force: true });
  symlinkSync(target, draft);
  renameSync(draft, link);
}

const unixFiles: Files = {
  executable: (name) => name,
  candidates: (name) => [name],
  currentBuild: ({ runtime }) => join(runtime, 'current'),
  currentBuildId: ({ runtime }) => attempt(() => readlinkSync(join(runtime, 'current'))),
  setCurrentBuild: ({ runtime }, id) => relink(join(runtime, 'current'), id),
  isShim: (_paths, file) => attempt(() => readlinkSync(file)) === SHIM_TARGET,
  placeShim: (_paths, file) => relink(file, SHIM_TARGET),
  removeShim: (_paths, file) => [file, `${file}.cw-draft`].forEach((each) => rmSync(each, { force: true })),
  removeAll: (path) => rmSync(path, { recursive: true, force: true }),
};

export const files: Files = isWindows ? windowsFiles : unixFiles;

export const shimFile = ({ bin }: HomePaths, name: string): string => join(bin, files.executable(name));
