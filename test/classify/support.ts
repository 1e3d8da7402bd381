import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { inspect } from '../../src/classify/inspect';
import { splitWords } from '../../src/classify/split-words';
import { tools } from '../rig/tools';

export const words = (line) => splitWords(line, { comments: false });

export const bothGits = [
  ['new git', tools.git],
  ['old git', tools.oldGit],
];

/** A scratch HOME that holds an empty folder to work in. */
export class Folder {
  home = mkdtempSync(join(tmpdir(), 'cw-classify-'));
  cwd = join(this.home, 'work');
  env = {
    HOME: this.home,
    PATH: `${join(this.home, 'bin')}:/usr/bin:/bin`,
    GIT_CONFIG_NOSYSTEM: '1',
    GH_NO_UPDATE_NOTIFIER: '1',
    GH_TELEMETRY: 'false',
  };

  constructor(readonly realGit = tools.git) {
    mkdirSync(this.cwd);
    this.write('.gitconfig', '[user]\nname = Tester\nemail = tester@example.com\n');
  }

  write(path, text, mode = 0o644) {
    const file = join(this.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
    return file;
  }

  git(...lines) {
    const options = { cwd: this.cwd, env: this.env, encoding: 'utf8', stdio: 'pipe' };
    return lines.map((line) => execFileSync(this.realGit, words(line), options)).join('');
  }

  /** A clone of acme/widgets on the branch `feature`, which tracks `main`. */
  makeClone() {
    this.git(
      'init -b main',
      'commit --allow-empty -m one',
      'tag v1',
      'remote add origin https://github.com/Acme/Widgets.git',
      'update-ref refs/remotes/origin/main HEAD',
      'symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main',
      'checkout -b feature --track origin/main',
    );
    return this;
  }

  inspect(line, env = {}) {
    const [tool, ...args] = words(line);
    return inspect({ tool, args, cwd: this.cwd, env: { ...this.env, ...env } }, this.realGit);
  }

  async classOf(line, env = {}) {
    return (await this.inspect(line, env)).class;
  }

  async targetOf(line, env = {}) {
    return (await this.inspect(line, env)).target();
  }

  remove() {
    rmSync(this.home, { recursive: true });
  }
}
