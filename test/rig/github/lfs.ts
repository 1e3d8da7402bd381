import { DEMAND_LOGIN } from '../../../src/demo/github/demo-github';
import { NOT_FOUND, type ReceivedRequest, type Reply } from '../../../src/demo/github/http';
import type { Repository } from '../../../src/demo/github/repository';
import type { GitHub } from './github';

const headers = { 'content-type': 'application/vnd.git-lfs+json' };

/** Uploads go to the repository's host with its credential; downloads come from the storage host. */
export function answerLfs(
  github: GitHub,
  request: ReceivedRequest,
  repository: Repository,
  subpath: string,
  account: string | undefined,
): Reply | undefined {
  if (!subpath.startsWith('/info/lfs/')) return undefined;
  const call = subpath.slice('/info/lfs/'.length);
  if (call === 'locks/verify') return { headers, json: { ours: [], theirs: [] } };
  if (request.method === 'PUT') {
    if (!account) return DEMAND_LOGIN;
    github.lfsObjects.set(call.replace('objects/', ''), request.bytes);
    return {};
  }
  if (call !== 'objects/batch') return NOT_FOUND;

  const { operation, objects } = JSON.parse(request.body);
  if (operation === 'upload' && !account) return DEMAND_LOGIN;
  const href = (oid: string) =>
    operation === 'upload'
      ? `${github.cloneUrl(repository.name)}/info/lfs/objects/${oid}`
      : `${github.storageOrigin}/lfs/${oid}`;
  const actions = objects.map(({ oid, size }) => ({ oid, size, actions: { [operation]: { href: href(oid) } } }));
  return { headers, json: { transfer: 'basic', objects: actions } };
}
