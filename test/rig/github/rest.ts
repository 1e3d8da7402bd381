import { NOT_FOUND, type ReceivedRequest, type Reply } from '../../../src/demo/github/http';
import type { Repository } from '../../../src/demo/github/repository';
import type { GitHub } from './github';

/** The repository that an API request names, and the rest of it as `METHOD /path`. */
export function repositoryCall(github: GitHub, request: ReceivedRequest) {
  const [, name = '', rest = ''] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(request.apiPath ?? '') ?? [];
  return {
    repository: github.repositories.get(name.toLowerCase()),
    call: `${request.method} ${decodeURIComponent(rest)}`,
  };
}

function answerRefs(repository: Repository, call: string, request: ReceivedRequest): Reply | undefined {
  const [, method, name] = /^(\w+) \/git\/refs?(?:\/(.+))?$/.exec(call) ?? [];
  if (!method) return undefined;
  const input = JSON.parse(request.body || '{}');
  const ref = name ? `refs/${name}` : input.ref;
  const describe = (each: string) => ({ ref: each, object: { type: 'commit', sha: repository.refs()[each] } });
  if (!ref) return { json: Object.keys(repository.refs()).map(describe) };
  if (method !== 'POST' && !repository.refs()[ref]) return NOT_FOUND;
  if (method === 'DELETE') {
    repository.git(['update-ref', '-d', ref]);
    return { status: 204 };
  }
  if (method !== 'GET') repository.git(['update-ref', ref, input.sha]);
  return { status: method === 'POST' ? 201 : 200, json: describe(ref) };
}

export function answerRest(github: GitHub, request: ReceivedRequest, account: string): Reply | undefined {
  const headers = { 'x-oauth-scopes': 'gist, read:org, repo, workflow' };
  if (request.apiPath === '/') return { headers, json: {} };
  if (request.apiPath === '/user') return { headers, json: { login: account } };
  if (request.apiPath === '/meta') return { json: { installed_version: '3.18.0' } };

  const { repository, call } = repositoryCall(github, request);
  if (!repository) return undefined;
  const { name: repo, isPrivate } = repository;
  switch (call) {
    case 'GET ':
      return { json: { name: repo.split('/')[1], full_name: repo, private: isPrivate, default_branch: 'main' } };
    case 'DELETE ':
      github.repositories.delete(repo);
      return { status: 204 };
    case 'GET /readme':
      return { json: { name: 'README.md', content: btoa(repository.git(['show', 'main:README.md'])) } };
    case 'GET /pulls':
      return { json: github.pullRequests.filter((pull) => pull.repo === repo) };
    case 'POST /pulls': {
      const { title, head, base } = JSON.parse(request.body);
      const pull = github.addPullRequest({ repo, title, headRefName: head, baseRefName: base, author: account });
      return { status: 201, json: pull };
    }
    case 'GET /issues':
      return { json: github.issues.filter((issue) => issue.repo === repo) };
    case 'POST /issues':
      return { status: 201, json: github.addIssue({ ...JSON.parse(request.body), repo }) };
    default:
      return answerRefs(repository, call, request);
  }
}
