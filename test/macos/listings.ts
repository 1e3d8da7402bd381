// Process listings that people recorded on their own Macs and published. User names are replaced and long lines cut.
// A row is a pid, its parent's, and the command. Where the command is a title, the program follows after `=>`, and is
// model-labelled.
import { start } from './kernel';

const HELPER = '/Applications/Visual Studio Code.app/Contents/Frameworks/Code Helper (Renderer).app/Contents/MacOS';

export const LISTINGS = {
  // pstree, in examples/readme.md of gecko-robotics/pygecko.
  terminal: `
    309 1 /Applications/Utilities/Terminal.app/Contents/MacOS/Terminal -psn_0_61455
    5608 309 login -pfl me /bin/bash -c exec -la bash /bin/bash => /usr/bin/login
    5609 5608 -bash => /bin/bash`,
  // ps, in src/lib/signalOrigin.test.ts of hdmjack/bica.
  ghostty: `
    49969 1 /Applications/Ghostty.app/Contents/MacOS/ghostty
    31788 49969 /usr/bin/login -flp me /bin/bash --noprofile --norc -c exec -l /bin/zsh
    31789 31788 -/bin/zsh => /bin/zsh
    31893 31789 claude => /Users/me/.local/share/claude/versions/2.1.0
    78370 31893 /bin/zsh -c source /Users/me/.claude/shell-snapshots/snapshot.sh
    78374 78370 /bin/zsh -c source /Users/me/.claude/shell-snapshots/snapshot.sh`,
  // pstree, in 01/README.md of say3no/try_mikanos.
  code: `
    56553 1 /Applications/Visual Studio Code.app/Contents/MacOS/Electron
    56639 56553 ${HELPER}/Code Helper (Renderer) --type=renderer
    56641 56639 ${HELPER}/Code Helper (Renderer)
    61477 56641 /bin/zsh -l`,
  // ps, in issue 984 of fastfetch-cli/fastfetch. The first row is model-labelled.
  iterm: `
    749 1 /Users/me/Library/Application Support/iTerm2/iTermServer-3.5.0
    750 749 /usr/bin/login -fpl me /Applications/iTerm.app/Contents/MacOS/ShellLauncher --launch_shell
    751 750 zsh (cwterm) => /Users/me/.local/bin/zsh (cwterm)
    771 751 /bin/zsh --login`,
};

/** Starts a listing's processes below launchd, and gives them by pid. Only shells and `login` get a terminal. */
export function replay(launchd, listing) {
  const started = { 1: launchd };
  for (const row of listing.trim().split('\n')) {
    const [, pid, parent, command, program] = /(\d+) (\d+) (.*?)(?: => (.*))?$/.exec(row);
    const path = program ?? command.split(' -')[0];
    const argv = program ? command.split(' ') : [path, ...command.slice(path.length).split(' ').slice(1)];
    const isApples = /^\/(usr\/)?bin\/|\/Utilities\//.test(path);
    const more = isApples ? { signer: 'apple', tty: parent !== '1' } : {};
    const uid = path === '/usr/bin/login' ? { uid: process.getuid() + 1 } : {};
    started[pid] = start(started[parent], path, argv, { pid: Number(pid), ...more, ...uid });
  }
  return started;
}
