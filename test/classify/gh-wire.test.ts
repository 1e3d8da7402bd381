import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { stricter } from '../../src/classify/classes';
import { classifyHttp } from '../../src/classify/http';
import { packFor } from '../../src/classify/packs';
import { tools } from '../rig/tools';
import { Folder, words } from './support';

const folder = new Folder();
const owner = { login: 'a' };
const pullRequest = {
  id: 'P',
  number: 1,
  state: 'OPEN',
  headRefName: 'fix',
  baseRefName: 'main',
  mergeStateStatus: 'CLEAN',
  mergeable: 'MERGEABLE',
  headRepositoryOwner: owner,
};
const asset = { name: 'a.zip', url: 'https://api.github.com/repos/a/b/releases/assets/1' };

/** Just enough of each answer for gh to go on to the request that changes something. */
function answer(path, body) {
  if (body.includes('mutation')) return { data: {} };
  if (body.includes('ComparePullRequest'))
    return { data: { repository: { pullRequest: { baseRef: { compare: { behindBy: 1 } } } } } };
  if (body.includes('PullRequestByNumber')) return { data: { repository: { pullRequest } } };
  if (body.includes('IssueByNumber'))
    return { data: { repository: { hasIssuesEnabled: true, issue: { __typename: 'Issue', id: 'I', state: 'OPEN' } } } };
  if (body.includes('RepositoryInfo'))
    return { data: { repository: { id: 'R', name: 'b', owner, defaultBranchRef: { name: 'main' } } } };
  if (path === '/graphql') return { data: {} };
  if (path.includes('/keys?')) return [];
  if (path.endsWith('/forks')) return { name: 'b', owner: { login: 'me' } };
  return { name: 'b', owner, assets: [asset], upload_url: 'https://uploads.github.com/repos/a/b/releases/1/assets' };
}

let sent = [];
const server = createServer(async (request, response) => {
  const body = await text(request);
  sent.push({ method: request.method, path: request.url, headers: request.headers, body });
  response.setHeader('content-type', 'application/json').end(JSON.stringify(answer(request.url, body)));
});

beforeAll(async () => {
  folder.write('.config/gh/config.yml', `version: "1"\nhttp_unix_socket: ${folder.home}/socket\n`);
  folder.write('work/a.zip', 'ssh-ed25519 AAAA');
  await once(server.listen(`${folder.home}/socket`), 'listening');
});

afterAll(() => {
  server.close();
  folder.remove();
});

test.each([
  'pr view 1',
  'pr merge 1 --squash',
  'pr merge 1 --squash -d -R a/b',
  'pr close 1',
  'pr close 1 -d -R a/b',
  'pr update-branch 1',
  'pr update-branch 1 --rebase',
  'pr review 1 --approve',
  'issue close 1',
  'issue delete 1 --yes',
  'repo edit a/b -d text --enable-wiki=false',
  'repo edit a/b --default-branch dev',
  'repo archive a/b -y',
  'repo rename c -R a/b -y',
  'repo fork a/b',
  'repo fork a/b --fork-name c',
  'repo sync a/b',
  'repo deploy-key add a.zip',
  'ssh-key add a.zip',
  'release create v1 --generate-notes',
  'release upload v1 a.zip --clobber',
  'label create bug --force',
  'variable set A -b x',
  'secret delete A',
  'api markdown -f text=a',
  'api -X GET search/issues -f q=a',
  'api -iXdelete repos/a/b/issues/1/labels/bug',
  'api -X PATCH repos/{owner}/{repo}/git/refs/heads/main -F force=true',
  "api graphql -F 'i[force]=false' -f 'query=mutation($i: I) { updateRef(input: $i) { a } }'",
  "api graphql -F 'i[force]=true' -f 'query=mutation($i: I) { updateRef(input: $i) { a } }'",
])('gh %s has the class of the strictest request that the real gh sends', async (line) => {
  sent = [];
  const env = { ...folder.env, GH_TOKEN: 'fake', GH_REPO: 'a/b' };
  await once(execFile(tools.gh, words(line), { cwd: folder.cwd, env }), 'close');
  const verdicts = await Promise.all(sent.map((facts) => classifyHttp(packFor('gh'), facts)));
  expect(verdicts.reduce(stricter).class).toBe(await folder.classOf(`gh ${line}`));
});
