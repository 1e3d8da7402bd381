import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse as parseIni } from 'ini';
import { lastValue, type Parsed } from '../parse';
import type { Invocation, Target } from '../types';
import { configReader, jsonMapping, type Mapping, mappingOf, textOf } from './config-file';
import { hostOf, sole } from './declared';
import type { ToolContext } from './tool-context';

const DEFAULT_REGISTRY = 'https://registry.npmjs.org/';

const registriesIn = (settings: Mapping): Mapping =>
  Object.fromEntries(Object.entries(settings).filter(([key]) => /^(@.+:)?registry$/.test(key)));
const readNpmrc = configReader((text) => registriesIn(parseIni(text)));
const readPackage = configReader((text) => {
  const { name, publishConfig } = jsonMapping(text);
  return { name: textOf(name), registries: registriesIn(mappingOf(publishConfig)) };
});

export function npmContext(invocation: Invocation): ToolContext {
  return { target: (parsed) => targetOf(invocation, parsed) };
}

/** The registry of the packages that it names, or of the project's own. A scope's registry beats `--registry`. */
async function targetOf(invocation: Invocation, parsed: Parsed): Promise<Target> {
  const { command, operands, flags } = parsed;
  const project = lastValue(parsed, 'prefix') ?? projectOf(resolve(invocation.cwd));
  const publishes = command.path.at(-1) === 'publish';
  const isOwn = publishes || (command.target.repo === 'folder' && operands.length === 0);
  // A tarball, another folder or a workspace has its own name and publishConfig.
  if (isOwn && (operands.some((operand) => operand !== '.') || flags.has('workspace') || flags.has('workspaces')))
    return {};
  const own = isOwn ? await readPackage(invocation, project, 'package.json') : undefined;
  const fromEnv = Object.fromEntries(
    Object.entries(invocation.env).flatMap(([name, value]) =>
      /^npm_config_/i.test(name) ? [[name.slice(11).toLowerCase(), value]] : [],
    ),
  ) as Mapping;
  const userconfig = lastValue(parsed, 'userconfig') ?? textOf(fromEnv.userconfig) ?? `${invocation.env.HOME}/.npmrc`;
  const layers = [
    own?.registries,
    fromEnv,
    await readNpmrc(invocation, project, '.npmrc'),
    await readNpmrc(invocation, userconfig),
  ];
  const setting = (key: string): string | undefined =>
    lastValue(parsed, key) || layers.map((layer) => textOf(layer?.[key])).find(Boolean);
  // Other operands are fields, tags, users and the like.
  const specs = command.path[0]?.includes('install') ? operands : operands.filter((operand) => operand.startsWith('@'));
  const names = own?.name ? [own.name] : specs.length > 0 ? specs : [lastValue(parsed, 'scope') ?? ''];
  const registries = names.map(
    (name) => setting(`${name.split('/')[0]}:registry`) ?? setting('registry') ?? DEFAULT_REGISTRY,
  );
  const registry = sole(registries);
  return { host: registry?.includes('${') ? undefined : hostOf(registry) };
}

function projectOf(start: string): string {
  for (let folder = start; folder !== dirname(folder); folder = dirname(folder)) {
    if (['package.json', 'node_modules'].some((name) => existsSync(join(folder, name)))) return folder;
  }
  return start;
}
