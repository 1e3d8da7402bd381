import type { IncomingMessage, ServerResponse } from 'node:http';
import { join } from 'node:path';
import { answerQuery, connection, type GraphNode } from './graphql';
import { NOT_FOUND, receive, type ReceivedRequest, type Reply, respond } from './http';
import { Repository } from './repository';

export interface PullRequest {
  repo: string;
  number: number;
  title: string;
  body: string;
  headRefName: string;
  baseRefName: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  author: string;
  createdAt: string;
}

type PullRequestFilter = { states?: string[]; headRefName?: string };
type PullRequestInput = Pick<PullRequest, 'title' | 'body' | 'headRefName' | 'baseRefName'> & { repositoryId: string };

const GIT_PATH = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/(?:info\/.+|git-\w+-pack))$/;
export const DEMAND_LOGIN: Reply = { status: 401, headers: { 'www-authenticate': 'Basic realm="GitHub"' } };

/** Enough of one GitHub host for the real gh and git to list and open pull requests, fetch and push. */
export class DemoGitHub {
  /** Account names by token. */
  readonly accounts = new Map<string, string>();
  readonly repositories = new Map<string, Repository>();
  readonly pullRequests: PullRequest[] = [];
  readonly requests: ReceivedRequest[] = [];

  constructor(
    /** Such as `http://github.localhost`. */
    readonly origin: string,
    private readonly dir: string,
    private readonly gitProgram: string,
  ) {}

  addRepository(name: string, { isPrivate = true } = {}): Repository {
    const repository = new Repository(name, isPrivate, join(this.dir, name), this.gitProgram);
    this.repositories.set(name, repository);
    return repository;
  }

  addPullRequest(fields: Pick<PullRequest, 'repo' | 'title' | 'headRefName'> & Partial<PullRequest>): PullRequest {
    const defaults = { body: '', baseRefName: 'main', state: 'OPEN', author: 'demo' } as const;
    const pullRequest = { ...defaults, number: this.nextNumber(), createdAt: new Date().toISOString(), ...fields };
    this.pullRequests.push(pullRequest);
    return pullRequest;
  }

  /** The listener for a server's `request` event. */
  readonly handle = async (message: IncomingMessage, response: ServerResponse): Promise<void> => {
    try {
      const request = await receive(message);
      this.requests.push(request);
      respond(response, await this.answer(request, this.accounts.get(request.credential ?? '')));
    } catch (error) {
      respond(response, { status: 500, json: { message: String(error) } });
    }
  };

  protected nextNumber(): number {
    return this.pullRequests.length + 1;
  }

  protected async answer(request: ReceivedRequest, account: string | undefined): Promise<Reply> {
    if (request.apiPath !== null) {
      return account ? this.answerApi(request, account) : { status: 401, json: { message: 'Bad credentials' } };
    }
    const [, name = '', subpath] = GIT_PATH.exec(request.path) ?? [];
    if (!subpath) return NOT_FOUND;
    const repository = this.repositories.get(name.toLowerCase());
    const isOpen = repository?.isPrivate === false && request.operation !== 'git-receive-pack';
    if (!account && !isOpen) return DEMAND_LOGIN;
    return repository ? this.answerGit(request, repository, subpath, account) : NOT_FOUND;
  }

  protected async answerGit(
    request: ReceivedRequest,
    repository: Repository,
    subpath: string,
    account: string | undefined,
  ): Promise<Reply> {
    return repository.serve(request, subpath, account);
  }

  protected async answerApi(request: ReceivedRequest, account: string): Promise<Reply> {
    if (request.apiPath !== '/graphql') return NOT_FOUND;
    return { json: answerQuery(request.body, this.rootNode(account)) };
  }

  protected rootNode(account: string): GraphNode {
    return {
      __type: null,
      viewer: { login: account },
      repository: ({ owner, name }: { owner: string; name: string }) =>
        this.repositoryNode(this.repository(`${owner}/${name}`)),
      createPullRequest: ({ input }: { input: PullRequestInput }) => {
        const { repositoryId, title, body, headRefName, baseRefName } = input;
        const repo = this.repository(repositoryId.replace('R_', '')).name;
        const created = this.addPullRequest({ repo, title, body, headRefName, baseRefName, author: account });
        return { pullRequest: this.pullRequestNode(created) };
      },
    };
  }

  repository(name: string): Repository {
    const repository = this.repositories.get(name.toLowerCase());
    if (!repository) throw new Error(`Could not resolve to a Repository with the name '${name}'.`);
    return repository;
  }

  protected repositoryNode(repository: Repository): GraphNode {
    const [login, name] = repository.name.split('/');
    return {
      id: `R_${repository.name}`,
      name,
      owner: { login },
      viewerPermission: 'WRITE',
      defaultBranchRef: { name: 'main' },
      pullRequests: ({ states, headRefName }: PullRequestFilter) =>
        connection(
          this.pullRequests
            .filter((pull) => pull.repo === repository.name && (states?.includes(pull.state) ?? true))
            .filter((pull) => !headRefName || pull.headRefName === headRefName)
            .map((pull) => this.pullRequestNode(pull)),
        ),
    };
  }

  protected pullRequestNode(pull: PullRequest): GraphNode {
    return {
      ...pull,
      __typename: 'PullRequest',
      id: `PR_${pull.number}`,
      url: `${this.origin}/${pull.repo}/pull/${pull.number}`,
      author: { login: pull.author },
      headRepositoryOwner: { login: pull.repo.split('/')[0] },
    };
  }
}
