import { basename } from 'node:path';
import type { ProcessImage } from '../platform/types';
import { harnessAt } from './harnesses';
import { unversioned } from './identity';
import type { Program, Role } from './program';

/** An app's own program, or one of Electron's helpers. The tools that an app carries, as Xcode does git, are neither. */
const APP = /^(.*?\.app)\/Contents\/(?:Frameworks\/[^/]+ Helper[^/]*\.app\/Contents\/)?MacOS\/[^/]+$/;
const EDITOR_APP =
  /^(Visual Studio Code( - Insiders)?|VSCodium|Cursor|Windsurf|Zed( Preview)?|(IntelliJ IDEA|PyCharm|WebStorm|GoLand).*)$/;
/** Terminals start their shell through `login`, which any program may run without a password. */
const WRAPPER = /^(login|caffeinate|xcrun|arch|sandbox-exec|gtimeout|reattach-to-user-namespace)$/;
/** Fig, and the AWS tools that it became, put a program named after the shell between a terminal and its shell. */
const COMPLETER = /^\w+ \((figterm|cwterm|qterm|kiro-cli-term)\)$/;

/** Takes out a Homebrew version of any form, and the random folder in which Gatekeeper runs a downloaded app. */
function lastingPath(path: string): string {
  return unversioned(
    path.replace(/(\/(?:Cellar|Caskroom)\/[^/]+)\/[^/]+/, '$1/x').replace(/(\/AppTranslocation)\/[^/]+/, '$1/x'),
  );
}

function roleOf({ name, role }: Program, path: string, appName: string | undefined): Role {
  if (appName) return EDITOR_APP.test(appName) ? 'editor' : 'other';
  // Every ssh login has the same key, so it takes the sshd in a folder that macOS protects.
  if (role === 'ssh' && !/^\/usr\/(sbin|libexec)\//.test(path)) return 'other';
  return WRAPPER.test(name) || COMPLETER.test(name) ? 'wrapper' : role;
}

/** Adds what macOS knows of a program: its app, and who signed it. A script is not what its interpreter's signer made. */
export function onMacos(program: Program, { executable = '', macos }: ProcessImage): Program {
  if (!program.key.startsWith('exe:')) {
    return { ...program, key: lastingPath(program.key), role: program.role === 'ssh' ? 'other' : program.role };
  }
  const app = APP.exec(executable)?.[1];
  const appName = app && basename(app, '.app');
  // The path stays in the key, since one team signs many programs.
  const path = lastingPath(app ?? program.key.slice('exe:'.length));
  return {
    ...program,
    key: macos?.signer ? `signed:${macos.signer}:${path}` : `exe:${path}`,
    name: appName ?? program.name,
    role: roleOf(program, path, appName),
    harness: program.harness ?? (appName ? harnessAt('', appName.toLowerCase()) : undefined),
  };
}
