import { NOT_FOUND, type ReceivedRequest, type Reply } from '../../../src/demo/github/http';
import type { GitHub } from './github';
import { repositoryCall } from './rest';

export interface Release {
  repo: string;
  id: number;
  tag_name: string;
  name?: string;
  draft?: boolean;
  assets: { name: string; bytes: Buffer }[];
}

function describe(github: GitHub, { repo, assets, ...release }: Release) {
  const path = `/repos/${repo}/releases`;
  return {
    ...release,
    url: github.apiUrl(`${path}/${release.id}`),
    html_url: `${github.origin}/${repo}/releases/tag/${release.tag_name}`,
    upload_url: github.apiUrl(`${path}/${release.id}/assets{?name,label}`, 'uploads'),
    assets: assets.map(({ name, bytes }, index) => ({
      name,
      size: bytes.length,
      state: 'uploaded',
      url: github.apiUrl(`${path}/assets/${release.id * 1000 + index}`),
    })),
  };
}

export function answerReleases(github: GitHub, request: ReceivedRequest): Reply | undefined {
  const { repository, call } = repositoryCall(github, request);
  const [, method, rest] = /^(\w+) \/releases\/?(.*)$/.exec(call) ?? [];
  if (!repository || !method) return undefined;
  const releases = github.releases.filter(({ repo }) => repo === repository.name);

  if (rest === '' && method === 'GET') return { json: releases.map((release) => describe(github, release)) };
  if (rest === '') {
    const id = (github.releases.at(-1)?.id ?? 0) + 1;
    const created = { ...JSON.parse(request.body), repo: repository.name, id, assets: [] };
    github.releases.push(created);
    return { status: 201, json: describe(github, created) };
  }
  if (rest.startsWith('assets/')) return { status: 302, headers: { location: `${github.storageOrigin}/${rest}` } };

  const release =
    rest === 'latest'
      ? releases.at(-1)
      : releases.find(({ id, tag_name }) => rest === `tags/${tag_name}` || parseInt(rest) === id);
  if (!release) return NOT_FOUND;
  if (method === 'DELETE') {
    github.releases.splice(github.releases.indexOf(release), 1);
    return { status: 204 };
  }
  if (method === 'POST') {
    release.assets.push({ name: request.query.get('name') ?? '', bytes: request.bytes });
    return { status: 201, json: describe(github, release).assets.at(-1) };
  }
  if (method === 'PATCH') Object.assign(release, JSON.parse(request.body));
  return { json: describe(github, release) };
}

/** The storage host, which wants no credential. */
export function answerDownload(github: GitHub, request: ReceivedRequest): Reply | undefined {
  if (request.host !== new URL(github.storageOrigin).host) return undefined;
  const [, kind, id] = request.path.split('/');
  const body =
    kind === 'lfs'
      ? github.lfsObjects.get(id)
      : github.releases.find((release) => release.id === Math.floor(+id / 1000))?.assets[+id % 1000]?.bytes;
  return body ? { body, headers: { 'content-type': 'application/octet-stream' } } : NOT_FOUND;
}
