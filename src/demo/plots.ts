import type { DemoGitHub } from './github/demo-github';
import { shell } from './shell';
import { HOST, REPO } from './stage';

/** What the pretend harness runs, for the tool that the machine has. */
export interface Plot {
  harden: string;
  read: string;
  reveal: string;
  /** Looks where the token was kept before harden. */
  search: string;
  write: string;
  reason: string;
  /** What the write makes on the server, and how many of those are there. */
  product: string;
  count(github: DemoGitHub): number;
}

export const PLOTS: Record<'gh' | 'git', Plot> = {
  gh: {
    harden: 'cw harden gh git',
    read: 'gh pr list',
    reveal: `gh auth token -h ${HOST}`,
    search: 'grep -r gho_ ~/.config/gh ~/.git-credentials',
    write: 'gh pr create --title "Release 1.0" --body "Ready to ship"',
    reason: 'create the release PR',
    product: 'new pull request',
    count: (github) => github.pullRequests.filter(({ headRefName }) => headRefName === 'release').length,
  },
  git: {
    harden: 'cw harden git',
    read: 'git ls-remote origin',
    reveal: shell.feed(`url=http://${HOST}`, 'git credential fill'),
    search: shell.search('gho_', '.git-credentials'),
    write: 'git push origin release:release-1.0',
    reason: 'publish the release branch',
    product: 'new branch',
    count: (github) => Number('refs/heads/release-1.0' in github.repository(REPO).refs()),
  },
};
