import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { classifyHttp, needsBody } from '../../src/classify/http';
import { packFor } from '../../src/classify/packs';

const pack = packFor('gh');

/** As the broker does it: the body is given only when it is asked for. */
function send(line, body = '', headers = {}) {
  const [method, path] = line.split(' ');
  const facts = { method, path, headers };
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return classifyHttp(pack, needsBody(pack, facts) ? { ...facts, body: text } : facts);
}

const REF = 'PATCH /repos/a/b/git/refs/heads/main';

test.each([
  ['GET /user', '', 'read'],
  ['POST /api/v3/markdown', '', 'read'],
  ['POST /api/uploads/repos/a/b/releases/1/assets?name=a', '', 'write'],
  ['DELETE /repos/a/b', '', 'destructive'],
  ['DELETE /repos/a/b/labels/bug', '', 'destructive'],
  ['DELETE /repos/a/b/issues/1/labels/kind%2Fbug', '', 'write'],
  ['DELETE /repos/a/b/pulls/1/requested_reviewers', '', 'write'],
  ['DELETE /repos/a/b/issues/1/labels/../../../../b', '', 'destructive'],
  ['DELETE /repos/a/b/issues/1/labels/%2e%2e%2f%2e%2e', '', 'destructive'],
  ['DELETE /repos/a/b/git/refs/heads/issues/1/labels/x', '', 'destructive'],
  ['DELETE /repos/a/b/issues%2F1%2Flabels', '', 'destructive'],
  ['POST /repos/a/b/issues?_method=delete', '', 'destructive'],
  ['TRACE /user', '', 'destructive'],
  ['GET /%zz', '', 'destructive'],
  [REF, { sha: '1', force: false }, 'write'],
  [REF, { force: true }, 'destructive'],
  [REF, { Force: 'true' }, 'destructive'],
  [REF, '{"force":true,"forc\\u0065":false}', 'destructive'],
  [REF, 'force=true', 'destructive'],
  [`${REF}?force=1`, {}, 'destructive'],
  ['patch //API/v3/Repos/a/b/./git/%72efs/heads/main/', { force: true }, 'destructive'],
  ['PATCH /repositories/7/git/refs/heads%2Fmain', { force: true }, 'destructive'],
  ['PATCH /repos/a/b', { description: 'x', archived: false }, 'write'],
  ['PATCH /repos/a/b/', { private: false }, 'destructive'],
  ['PATCH /repositories/7', { archived: true }, 'destructive'],
  ['POST /repos/a/b/transfer.json', '', 'destructive'],
  ['GET /user/keys', '', 'read'],
  ['POST /user/%6beys/', '', 'reveal'],
  ['POST /orgs/a/actions/runners/registration-token', '', 'reveal'],
  ['PUT /repos/a/b/contents/docs/access_tokens', {}, 'write'],
  ['PUT /repos/a/b/actions/secrets/access_tokens', {}, 'write'],
  ['GET /graphql', '', 'read'],
  ['GET /graphql?query=%6Dutation%7BdeleteRef%7D', '', 'destructive'],
  ['POST /graphql?query=mutation%7BdeleteRef%7D', { query: '{a}' }, 'destructive'],
  ['PUT /graphql', { query: '{a}' }, 'destructive'],
])('%s %j is %s', async (line, body, label) => expect((await send(line, body)).class).toBe(label));

const UPDATE = 'mutation($f: Boolean = true) { updateRef(input: {force: $f}) { a } }';
const TWO = 'query A { a } mutation B { deleteRef { a } }';
const BRANCH = 'mutation($input: I!) { updatePullRequestBranch(input: $input) { a } }';

test.each([
  [{ query: '{ viewer { login } }' }, 'read'],
  [{ query: '{ a(text: """mutation { deleteRef }""") }' }, 'read'],
  [{ query: 'mutation { createPullRequest { deleteRef } }' }, 'write'],
  [{ query: 'mutation { removeLabelsFromLabelable { a } }' }, 'write'],
  [{ query: 'mutation { addStar { a } x: deleteRef { a } }' }, 'destructive'],
  [{ query: 'fragment F on Mutation { ...F ... { deleteRef } } mutation { ...F }' }, 'destructive'],
  [{ query: 'mutation { ...Missing }' }, 'destructive'],
  [{ query: 'mutation { regenerateVerifiableDomainToken }' }, 'reveal'],
  [{ query: TWO, operationName: 'A' }, 'read'],
  [{ query: TWO, operationName: 'B' }, 'destructive'],
  [{ query: TWO, OperationName: 'A' }, 'destructive'],
  [{ query: TWO }, 'destructive'],
  [{ query: UPDATE }, 'destructive'],
  [{ query: UPDATE.replace(' = true', ''), variables: { f: false } }, 'write'],
  [{ query: UPDATE, variables: { F: false } }, 'destructive'],
  [{ query: UPDATE, Variables: { f: false } }, 'destructive'],
  [{ query: UPDATE.replace(' = true', ''), variables: '{"f":true}' }, 'destructive'],
  [{ query: BRANCH, variables: { input: { updateMethod: 'MERGE' } } }, 'write'],
  [{ query: BRANCH, variables: { input: { updateMethod: 'REBASE' } } }, 'destructive'],
  [[{ query: '{a}' }, { query: 'mutation { addStar }' }], 'write'],
  ['{"query":"\\u006dutation { deleteRef }"}', 'destructive'],
  ['{"query":"mutation { deleteRef }","query":"{a}"}', 'destructive'],
  [{ query: '{a}', QUERY: 'mutation { deleteRef }' }, 'destructive'],
  [{ id: 'persisted' }, 'destructive'],
  [{ query: 'mutation {' }, 'destructive'],
  ['{', 'destructive'],
])('GraphQL %j is %s', async (body, label) => {
  expect((await send('POST /graphql', body)).class).toBe(label);
  expect((await send('POST /api/graphql/', body)).class).toBe(label);
});

test('headers that change the meaning count', async () => {
  expect((await send('GET /repos/a/b', '', { 'X-HTTP-Method-Override': ['delete'] })).class).toBe('destructive');
  expect((await send('DELETE /repos/a/b', '', { 'x-http-method-override': 'GET' })).class).toBe('destructive');
  const both = { query: '{a}', x: '&query=%6Dutation{deleteRef}&' };
  expect((await send('POST /graphql', both, { 'content-type': 'application/x-www-form-urlencoded' })).class).toBe(
    'destructive',
  );
});

test.each([
  ['GET /api/v3/repos/Acme/Widgets/pulls', '', { repo: 'acme/widgets' }],
  ['GET /repositories/7/pulls', '', {}],
  ['DELETE /repos/a/b/git/refs/heads%2FFix%2Fx', '', { repo: 'a/b', branches: ['Fix/x'] }],
  ['POST /repos/a/b/git/refs', { ref: 'refs/tags/v1' }, { repo: 'a/b', branches: ['refs/tags/v1'] }],
  ['PUT /repos/a/b/contents/a.md', {}, { repo: 'a/b', branches: ['*'] }],
  ['PUT /repos/a/b/contents/a.md', { Branch: 'dev' }, { repo: 'a/b', branches: ['*'] }],
  ['PUT /repos/a/b/pulls/1/merge', {}, { repo: 'a/b', branches: ['*'] }],
])('%s %j names its target', async (line, body, expected) => {
  const { repo, branches } = await send(line, body);
  expect({ repo, branches }).toEqual(expected);
});

test('an upload is not held back for its body', () => {
  expect(needsBody(pack, { method: 'POST', path: '/repos/a/b/releases/1/assets', headers: {} })).toBe(false);
});

test('no request is unknown or throws', async () => {
  const path = fc.oneof(fc.constantFrom('/graphql', '/repos/a/b'), fc.webPath(), fc.string({ unit: 'binary' }));
  const body = fc.oneof(
    fc.json(),
    fc.string().map((text) => JSON.stringify({ query: `mutation {${text}}` })),
  );
  const property = fc.asyncProperty(
    fc.constantFrom('GET', 'POST', 'PATCH', '?'),
    path,
    body,
    async (method, path, body) => {
      expect((await classifyHttp(pack, { method, path, headers: {}, body })).class).not.toBe('unknown');
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 2000 });
});
