import { randomBytes } from 'node:crypto';
import { DemoGitHub, type PullRequest } from '../../../src/demo/github/demo-github';
import { connection } from '../../../src/demo/github/graphql';
import type { ReceivedRequest, Route } from '../../../src/demo/github/http';
import type { Repository } from '../../../src/demo/github/repository';
import { tools } from '../tools';
import { answerDeviceFlow } from './device-flow';
import { answerLfs } from './lfs';
import { answerDownload, answerReleases, type Release } from './releases';
import { answerRest } from './rest';

export interface Issue {
  repo: string;
  number: number;
  title: string;
  body: string;
  state: 'OPEN' | 'CLOSED';
}

/** Every field that is given must match. `path` is compared with the path as sent, and with its API spelling. */
export interface Match {
  method?: string;
  host?: string;
  path?: string | RegExp;
  operation?: string;
}

function matches(request: ReceivedRequest, { path, ...exact }: Match) {
  const paths = [request.path, request.apiPath ?? request.path];
  return (
    Object.entries(exact).every(([name, value]) => request[name] === value) &&
    (path === undefined || paths.some((each) => (typeof path === 'string' ? each === path : path.test(each))))
  );
}

/** The demo's GitHub with the rest of what tests ask of one. */
export class GitHub extends DemoGitHub {
  readonly host: string;
  /** The token of the account `tester`. */
  readonly token = this.addAccount('tester');
  readonly issues: Issue[] = [];
  readonly comments: { subject: string; body: string }[] = [];
  readonly releases: Release[] = [];
  readonly lfsObjects = new Map<string, Buffer>();
  /** Who "signs in with the browser" in the device flow. */
  deviceAccount = 'tester';
  private readonly overrides: Route[] = [];

  constructor(
    origin: string,
    /** The other host that downloads are sent to. */
    readonly storageOrigin: string,
    dir: string,
  ) {
    super(origin, dir, tools.git);
    this.host = new URL(origin).host;
  }

  /** Returns a new token for that account. */
  addAccount(login: string) {
    const token = `gho_${randomBytes(18).toString('hex')}`;
    this.accounts.set(token, login);
    return token;
  }

  addIssue(fields: Pick<Issue, 'repo' | 'title'> & Partial<Issue>) {
    const issue: Issue = { body: '', state: 'OPEN', number: this.nextNumber(), ...fields };
    this.issues.push(issue);
    return issue;
  }

  cloneUrl(repo = 'acme/widgets') {
    return `${this.origin}/${repo}.git`;
  }

  apiUrl(path: string, kind: 'api' | 'uploads' = 'api') {
    if (/^github\.(com|localhost)$/.test(this.host)) return this.origin.replace('//', `//${kind}.`) + path;
    return `${this.origin}/api/${kind === 'api' ? 'v3' : kind}${path}`;
  }

  /** Puts a route ahead of all others, and of the check of the credential. Returns the function that removes it. */
  route(match: Match, route: Route) {
    const override: Route = (request) => (matches(request, match) ? route(request) : undefined);
    this.overrides.unshift(override);
    return () => void this.overrides.splice(this.overrides.indexOf(override), 1);
  }

  received(match: Match) {
    return this.requests.filter((request) => matches(request, match));
  }

  protected override nextNumber() {
    return super.nextNumber() + this.issues.length;
  }

  protected override async answer(request: ReceivedRequest, account: string | undefined) {
    for (const override of [...this.overrides]) {
      const reply = await override(request);
      if (reply) return reply;
    }
    return answerDeviceFlow(this, request) ?? answerDownload(this, request) ?? super.answer(request, account);
  }

  protected override async answerGit(
    request: ReceivedRequest,
    repository: Repository,
    subpath: string,
    account?: string,
  ) {
    return (
      answerLfs(this, request, repository, subpath, account) ?? super.answerGit(request, repository, subpath, account)
    );
  }

  protected override async answerApi(request: ReceivedRequest, account: string) {
    return answerReleases(this, request) ?? answerRest(this, request, account) ?? super.answerApi(request, account);
  }

  protected override rootNode(account: string) {
    const setState = (items: (Issue | PullRequest)[], id: string, state: PullRequest['state']) => {
      const item = items.find(({ number }) => id.endsWith(`_${number}`));
      if (!item) throw new Error(`Could not resolve to a node with the global id of '${id}'`);
      item.state = state;
      return {};
    };
    return {
      ...super.rootNode(account),
      repositoryOwner: ({ login }) => ({
        login,
        repositories: connection(
          [...this.repositories.values()]
            .filter(({ name }) => name.startsWith(`${login}/`))
            .map((repository) => this.repositoryNode(repository)),
        ),
      }),
      mergePullRequest: ({ input }) => setState(this.pullRequests, input.pullRequestId, 'MERGED'),
      closePullRequest: ({ input }) => setState(this.pullRequests, input.pullRequestId, 'CLOSED'),
      closeIssue: ({ input }) => setState(this.issues, input.issueId, 'CLOSED'),
      createIssue: ({ input: { repositoryId, title, body } }) => ({
        issue: this.issueNode(this.addIssue({ repo: repositoryId.replace('R_', ''), title, body })),
      }),
      addComment: ({ input }) => {
        this.comments.push({ subject: input.subjectId, body: input.body });
        return { commentEdge: { node: { url: `${this.origin}/comments/${this.comments.length}` } } };
      },
    };
  }

  protected override repositoryNode(repository: Repository) {
    const own = <Item extends { repo: string }>(items: Item[]) => items.filter(({ repo }) => repo === repository.name);
    const pulls = () => own(this.pullRequests).map((pull) => this.pullRequestNode(pull));
    const issues = () => own(this.issues).map((issue) => this.issueNode(issue));
    const numbered = (kind: string, nodes: Record<string, unknown>[], number: number) => {
      const node = nodes.find((each) => each.number === number);
      if (!node) throw new Error(`Could not resolve to ${kind} with the number of ${number}.`);
      return node;
    };
    return {
      ...super.repositoryNode(repository),
      nameWithOwner: repository.name,
      url: `${this.origin}/${repository.name}`,
      isPrivate: repository.isPrivate,
      hasIssuesEnabled: true,
      mergeCommitAllowed: true,
      squashMergeAllowed: true,
      rebaseMergeAllowed: true,
      pullRequest: ({ number }) => numbered('a PullRequest', pulls(), number),
      issue: ({ number }) => numbered('an Issue', issues(), number),
      issueOrPullRequest: ({ number }) => numbered('an issue or pull request', [...issues(), ...pulls()], number),
      issues: ({ states }) => connection(issues().filter(({ state }) => states?.includes(state) ?? true)),
      releases: () =>
        connection(
          own(this.releases).map(({ tag_name, name, draft }) => ({ tagName: tag_name, name, isDraft: draft })),
        ),
    };
  }

  protected override pullRequestNode(pull: PullRequest) {
    return {
      ...super.pullRequestNode(pull),
      mergeable: 'MERGEABLE',
      mergeStateStatus: 'CLEAN',
      headRepository: { name: pull.repo.split('/')[1] },
    };
  }

  private issueNode(issue: Issue) {
    const url = `${this.origin}/${issue.repo}/issues/${issue.number}`;
    return { ...issue, __typename: 'Issue', id: `I_${issue.number}`, url };
  }
}
