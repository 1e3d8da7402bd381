// docker hands a password to its daemon, its builder and its plugins, so each has to be one that the person uses.
import { join } from 'node:path';
import { packFor } from '../../src/classify/packs';
import { parse } from '../../src/classify/parse';
import type { Invocation } from '../../src/classify/types';
import { sha256 } from '../../src/common/hash';
import { entriesOf } from '../../src/common/paths';
import { attempt } from '../../src/diagnostics/error';
import { imagePath, pinStamp } from '../../src/harden/pin';
import { readJson } from '../../src/home/files';
import { type DockerConfig, dockerFolder } from '../../src/logins/docker-config';
import type { Setup } from './setup';

interface Context {
  Endpoints?: { docker?: { Host?: string } };
}

interface Builder {
  Nodes?: { Endpoint?: string }[];
}

const SYSTEM_DAEMON = /^unix:\/\/(\/var)?\/run\/docker\.sock$/;

const jsonAt = <T>(...path: string[]): T | undefined => attempt(() => readJson(join(...path)) as T);

export const pluginPlace = (program: string): string => `${program} ${pinStamp(program)}`;

/** Without arguments, as at harden, it lists every context and plugin. Otherwise only what the command may use. */
export function dockerSetup({ args, env, cwd }: Invocation): Setup {
  const pack = packFor('docker');
  const parsed = pack && parse(pack, args);
  const given = (flag: string): string | undefined => parsed?.globals.findLast(({ name }) => name === flag)?.value;
  const folder = dockerFolder(env, cwd, given('config'));
  const config = jsonAt<DockerConfig>(folder, 'config.json');
  const contexts = join(folder, 'contexts/meta');
  const daemonIn = (meta: string): string | undefined => jsonAt<Context>(meta, 'meta.json')?.Endpoints?.docker?.Host;
  const daemonOf = (name?: string): string | undefined => name && daemonIn(join(contexts, sha256(name)));

  const host = given('host') || env.DOCKER_HOST;
  const context = given('context') || env.DOCKER_CONTEXT || (host ? undefined : config?.currentContext);
  const places = [host, daemonOf(context)];
  if (args.length === 0 || args.some((arg) => /^(build|buildx|builder|bake|compose)$/.test(arg))) {
    const builders = entriesOf(join(env.BUILDX_CONFIG || join(folder, 'buildx'), 'instances'));
    const endpoints = builders.flatMap((file) => jsonAt<Builder>(file)?.Nodes ?? []).map(({ Endpoint }) => Endpoint);
    // A context's name can stand for a builder, and for a builder's endpoint.
    const named = [...endpoints, env.BUILDX_BUILDER, ...args.map((arg) => arg.replace(/^--builder=/, ''))];
    places.push(env.BUILDKIT_HOST, ...endpoints.filter((each) => each?.includes('://')), ...named.map(daemonOf));
  }
  if (args.length === 0) {
    // On Windows nothing shows that a file is the system's, so Docker Desktop's plugins are learnt too.
    const desktops = env.PROGRAMFILES ? [join(env.PROGRAMFILES, 'Docker/cli-plugins')] : [];
    const plugins = [join(folder, 'cli-plugins'), ...desktops, ...(config?.cliPluginsExtraDirs ?? [])].flatMap((each) =>
      entriesOf(each),
    );
    places.push(
      ...entriesOf(contexts).map(daemonIn),
      ...plugins.flatMap((each) => imagePath(each) ?? []).map(pluginPlace),
    );
  }
  return { places: places.filter((place): place is string => Boolean(place) && !SYSTEM_DAEMON.test(place ?? '')) };
}
