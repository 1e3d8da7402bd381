import { basename, join } from 'node:path';
import type { Environment } from '../classify/types';
import { shellQuote } from '../diagnostics/printable';
import type { HomePaths } from '../home/paths';
import { isWindows } from '../platform/choose';
import { AGENT_BEHIND } from '../ssh/environment';

export const scriptFolder = (paths: HomePaths): string => paths.shell;
const fishQuote = (word: string): string => `'${word.replace(/['\\]/g, '\\$&')}'`;

/** Git Bash spells `C:\Users` as `/c/Users`, and a colon would split an entry of its PATH. */
export function posixPath(path: string): string {
  return isWindows
    ? path.replaceAll('\\', '/').replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`)
    : path;
}

/** In ASCII, since Windows PowerShell reads a profile in the system's code page. */
export function powerShellScript(paths: HomePaths): string {
  const text = join(scriptFolder(paths), 'env.ps1').replace(/[`$"]/g, '`$&');
  return `"${text.replace(/[^ -~]/g, (unit) => `$([char]${unit.charCodeAt(0)})`)}"`;
}

/** What the person can run to get the shims without opening a new terminal. */
export function lineForThisShell(paths: HomePaths, env: Environment): string {
  if (!isWindows || env.MSYSTEM) return sourceLine(paths, basename(env.SHELL ?? '') === 'fish');
  // Only cmd sets PROMPT.
  return env.PROMPT
    ? `call "${join(scriptFolder(paths), 'env.cmd')}"`
    : `$env:Path = '${paths.bin.replace(/['‘’]/g, '$&$&')};' + $env:Path`;
}

/** The line that puts the shims first on PATH, in fish or in a POSIX shell. */
export function sourceLine(paths: HomePaths, fish: boolean): string {
  const folder = scriptFolder(paths);
  return fish ? `source ${fishQuote(join(folder, 'env.fish'))}` : `. ${shellQuote(posixPath(join(folder, 'env.sh')))}`;
}

/** The same for a start-up file, where it must stay quiet after the home was deleted. */
export function guardedSourceLine(paths: HomePaths, fish: boolean): string {
  const line = sourceLine(paths, fish);
  const script = line.slice(line.indexOf(' ') + 1);
  return fish ? `if test -r ${script}; ${line}; end` : `if [ -r ${script} ]; then ${line}; fi`;
}

/** By their names in `scriptFolder`. Completion is fetched from `cw` on the first Tab, not when the shell starts. */
export function shellScripts(paths: HomePaths): Record<string, string> {
  const fishCompletion = `${fishQuote(join(paths.bin, 'cw'))} completion fish | source\n`;
  const cw = shellQuote(join(paths.bin, 'cw'));
  const completions = fishQuote(join(scriptFolder(paths), 'completions'));
  const sshShim = join(paths.bin, 'ssh');
  return {
    'env.sh': `# Written by \`cw harden\`. Puts CmdWarden's shims first on PATH, once.
_cw_bin=${shellQuote(posixPath(paths.bin))}
_cw_rest=":\${PATH:+$PATH:}"
while [ "\${_cw_rest#*":$_cw_bin:"}" != "$_cw_rest" ]; do
  _cw_rest="\${_cw_rest%%":$_cw_bin:"*}:\${_cw_rest#*":$_cw_bin:"}"
done
export PATH="$_cw_bin\${_cw_rest%:}"
unset _cw_bin _cw_rest

if [ -L ${shellQuote(sshShim)} ] && [ "\${SSH_AUTH_SOCK-}" != ${shellQuote(paths.sshSocket)} ]; then
  export ${AGENT_BEHIND}="\${SSH_AUTH_SOCK-}" SSH_AUTH_SOCK=${shellQuote(paths.sshSocket)}
fi

case $- in *i*)
  if [ -n "\${BASH_VERSION-}" ]; then
    _cw_load_completion() { complete -r cw cmdwarden; eval "$(${cw} completion bash)"; return 124; }
    complete -F _cw_load_completion cw cmdwarden
  elif [ -n "\${ZSH_VERSION-}" ] && typeset -f compdef >/dev/null; then
    _cw_load_completion() { compdef -d cw cmdwarden; eval "$(${cw} completion zsh)"; _normal; }
    compdef _cw_load_completion cw cmdwarden
  fi
esac
`,
    'env.fish': `# Written by \`cw harden\`. Puts CmdWarden's shims first on PATH, once.
while set -l index (contains --index -- ${fishQuote(paths.bin)} $PATH)
    set --erase PATH[$index]
end
set -gx PATH ${fishQuote(paths.bin)} $PATH
if test -L ${fishQuote(sshShim)}; and test "$SSH_AUTH_SOCK" != ${fishQuote(paths.sshSocket)}
    set -gx ${AGENT_BEHIND} "$SSH_AUTH_SOCK"
    set -gx SSH_AUTH_SOCK ${fishQuote(paths.sshSocket)}
end
contains -- ${completions} $fish_complete_path
or set -g fish_complete_path $fish_complete_path ${completions}
`,
    'completions/cw.fish': fishCompletion,
    'completions/cmdwarden.fish': fishCompletion,
  };
}
