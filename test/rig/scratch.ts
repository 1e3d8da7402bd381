import {
  chmodSync,
  existsSync,
  lchownSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Environment } from '../../src/classify/types';
import { scratchEnvironment } from '../../src/demo/environment';
import { copyPackage, filesHolding, snapshot, walk } from './files';
import { chooseIsolation, type Isolation } from './isolation';
import { tools } from './tools';

export interface ScratchOptions {
  gh?: 'new' | 'old';
  git?: 'new' | 'old';
  /** False acts as if the machine refused namespaces. `RIG_NO_NAMESPACES=1` does so for every world. */
  namespaces?: boolean;
}

/** A world's files. Relative paths start at its HOME. */
export class Scratch {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'cw-')));
  readonly home = join(this.root, 'home');
  /** On PATH, with links named `cw`, `cmdwarden`, `gh`, `git` and `node`. */
  readonly bin = join(this.root, 'bin');
  /** This world's own copy of package.json, bin/ and dist/. */
  readonly packageDir = join(this.root, 'package');
  /** The real tools by their full paths, as `cw harden` finds them. */
  readonly real = { gh: join(this.bin, 'gh'), git: join(this.bin, 'git') };
  readonly isolation: Isolation;
  /** What commands get from now on. Tests may change it. */
  readonly env: Environment = { ...scratchEnvironment(this.root), TMPDIR: join(this.root, 'tmp') };
  /** Where commands run from now on. Tests may change it. */
  cwd = this.home;
  protected readonly serverDir = join(this.root, 'servers');

  constructor({ gh, git, namespaces = !process.env.RIG_NO_NAMESPACES }: ScratchOptions) {
    const missing = Object.values(tools).find((tool) => !existsSync(tool));
    if (missing) throw new Error(`${missing} is missing. Run \`npm run setup\`.`);
    chmodSync(this.root, 0o755);
    this.isolation = chooseIsolation(this.root, namespaces);
    mkdirSync(this.serverDir, { mode: 0o700 });
    mkdirSync(this.bin);
    this.mkdir(this.home);
    this.mkdir(this.env.TMPDIR!);
    copyPackage(this.packageDir);
    const cw = join(this.packageDir, 'bin/cw.cjs');
    const links = {
      cw,
      cmdwarden: cw,
      node: process.execPath,
      gh: gh === 'old' ? tools.oldGh : tools.gh,
      git: git === 'old' ? tools.oldGit : tools.git,
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(this.bin, name));
  }

  path(...parts: string[]) {
    return resolve(this.home, ...parts);
  }

  /** Gives a file or folder that the test made to the world's user. */
  own(path: string) {
    const { uid } = this.isolation;
    if (uid) for (const each of [this.path(path), ...walk(this.path(path))]) lchownSync(each, uid, uid);
  }

  mkdir(path: string) {
    const first = mkdirSync(this.path(path), { recursive: true });
    if (first) this.own(first);
    return this.path(path);
  }

  /** Writes a file, and its folders, as the world's user. */
  write(path: string, content: string | Uint8Array, mode = 0o644) {
    const file = this.path(path);
    this.mkdir(dirname(file));
    writeFileSync(file, content, { mode });
    this.own(file);
    return file;
  }

  read(path: string) {
    return readFileSync(this.path(path), 'utf8');
  }

  /** HOME, less the paths that start with one of `except`, for a comparison with `toEqual`. */
  snapshot(except: string[] = []) {
    return snapshot(this.home, (path) => !except.some((start) => path === start || path.startsWith(`${start}/`)));
  }

  /** The world's files that hold a secret, in plain, hex or base64. */
  filesHolding(secret: string) {
    const isServers = (path: string) => path.startsWith(`${this.serverDir}/`);
    return filesHolding(
      walk(this.root).filter((path) => !isServers(path)),
      secret,
    );
  }
}
