import { dirname, resolve } from 'node:path';
import type { Target } from '../../src/classify/types';
import { CwError } from '../../src/diagnostics/error';
import { decode, type TextFile } from '../../src/env/text-file';
import { type InjectArguments, injectUsage, parseInject } from '../../src/inject/arguments';
import { canonicalWords, findProgram, type Place, scriptHash } from '../../src/inject/command';
import { fillIn, variablesFor, variableValue, type Wanted } from '../../src/inject/environment';
import { type CallersFile, type InjectApi, MAX_INPUT_BYTES } from '../../src/protocol/inject';
import type { Plan } from '../../src/protocol/runner';
import { preloadOption } from '../../src/proxy/node-preload';
import { referencesIn } from '../../src/secrets/reference';
import { masksFor } from '../../src/secrets/run-masks';
import { type NamedSecret, secretName, targetOfSecrets } from '../../src/secrets/types';
import type { Call, Topic } from '../call';
import { type ReadTemplate, writeTemplates } from '../inject/templates';
import { authorize } from '../pipeline';
import { release } from '../secrets/release';
import { type Check, shape, text, words } from './checks';

type Files = Record<string, CallersFile>;

const file = shape({}, { bytes: text, error: text });
const files: Check = (value) => typeof value === 'object' && value !== null && Object.values(value).every(file);

function textOf(path: string, given: Files): TextFile {
  const { bytes, error } = given[path] ?? {};
  const cause = error?.replace('entity not found', 'it does not exist');
  if (bytes === undefined) throw new CwError('CW_USAGE', `${path} cannot be read: ${cause}`, 'Check the path.');
  if (bytes.length > MAX_INPUT_BYTES) throw new CwError('CW_LIMIT', `${path} is larger than 1 MiB`, 'Split the file.');
  return decode(Buffer.from(bytes, 'latin1'));
}

async function variablesInFiles(paths: string[], given: Files): Promise<[string, Wanted][]> {
  if (paths.length === 0) return [];
  const { checkedAssignments } = await import('../../src/env/env-file');
  return paths.flatMap((file) =>
    checkedAssignments(file, textOf(file, given)).map(({ key, value }): [string, Wanted] => [
      key,
      { text: value, file },
    ]),
  );
}

/** Whether this argument of the command names that template, alone or joined to its flag. */
function mentions(arg: string, template: string): boolean {
  return arg === template || ['=', '@'].some((joint) => arg.endsWith(joint + template));
}

function readTemplates({ templates, command }: InjectArguments, given: Files): ReadTemplate[] {
  const unused = templates.find(
    ({ file, variable }) => !variable && !command.slice(1).some((arg) => mentions(arg, file)),
  );
  if (!unused) return templates.map((template) => ({ ...template, ...textOf(template.file, given) }));
  const fix = `Name it among the command's arguments, or write --template VARIABLE=${unused.file}.`;
  throw new CwError('CW_USAGE', `the command would not learn where the filled-in ${unused.file} is`, fix);
}

/** A file means the secrets of its own project, from whichever folder it is used. */
function secretsIn({ agent, cwd }: Call, { text, file }: Wanted): Map<string, NamedSecret> {
  const { named } = agent.store.vault;
  const meantBy = (name: string): NamedSecret => {
    const ofFile = file === undefined ? undefined : named.find(name, dirname(resolve(cwd, file)));
    return ofFile?.project ? ofFile : named.resolve(name, cwd);
  };
  return new Map(referencesIn(text).map((name) => [name, meantBy(name)]));
}

/** Anything may be done with a value, so the class is `unknown`. A default rule lets a terminal through. */
async function permit(
  call: Call,
  args: string[],
  command: string[],
  place: Place,
  secrets: NamedSecret[],
): Promise<void> {
  const used = targetOfSecrets(secrets);
  let target: Promise<Target> | undefined;
  const inspection = {
    class: 'unknown' as const,
    command: canonicalWords(command, place),
    flags: [],
    why: `it gets the value of ${secrets.map(secretName).join(', ')}`,
    traits: [],
    target: () => (target ??= scriptHash(command, place).then((script) => ({ ...used, ...(script && { script }) }))),
  };
  const { by } = await authorize({ call, tool: 'inject', args, inspection });
  if (by !== 'policy' && (await target)?.script !== (await scriptHash(command, place))) {
    throw new CwError('CW_RETRY', 'the script changed while its card waited, so the approval does not hold');
  }
}

function limits({ timeout, maxOutputBytes: bytes }: InjectArguments, values: Map<NamedSecret, string>): Partial<Plan> {
  const late = `the command was ended after ${timeout?.text}`;
  const cut = `CmdWarden: the output is truncated at ${bytes} bytes (--max-output); the command goes on`;
  return {
    output: {
      masks: masksFor(Array.from(values, ([{ name }, value]) => [name, value])),
      limit: bytes === undefined ? undefined : { bytes, notice: cut },
    },
    timeout: timeout && { ms: timeout.ms, notice: new CwError('CW_LIMIT', late, 'Give it a longer --timeout.').text },
  };
}

async function planInject(call: Call, args: string[], parsed: InjectArguments, given: Files): Promise<Plan> {
  const { agent, caller, cwd, env } = call;
  const { command, envFiles } = parsed;
  const fromFiles = await variablesInFiles(envFiles, given);
  const { wanted, removed, withheld } = variablesFor(parsed, env, fromFiles, caller.launcher.kind === 'terminal');
  const templates = readTemplates(parsed, given);
  const meant = new Map<Wanted, Map<string, NamedSecret>>(
    [...wanted.values(), ...templates].map((each) => [each, secretsIn(call, each)]),
  );
  const secrets = [...new Set([...meant.values()].flatMap((byName) => [...byName.values()]))];
  if (secrets.length + envFiles.length + templates.length === 0) throw injectUsage('no secret is named');
  const place = { cwd, path: env.PATH };
  const path = findProgram(command[0] ?? '', place);
  if (secrets.length > 0) await permit(call, args, command, place, secrets);

  const values = new Map<NamedSecret, string>();
  for (const secret of secrets) values.set(secret, await release(call, secret));
  const filled = (each: Wanted): string =>
    fillIn(each.text, (name) => values.get(meant.get(each)?.get(name) as NamedSecret));
  const changes = new Map<string, string | null>(removed.map((variable) => [variable, null]));
  for (const [variable, each] of wanted) changes.set(variable, variableValue(variable, filled(each)));
  const filledTemplates = templates.map((template) => ({ ...template, text: filled(template) }));
  const { folder, copies = [] } = templates.length > 0 ? writeTemplates(call, filledTemplates) : {};
  for (const { variable, copy } of copies) if (variable) changes.set(variable, copy);
  const argv = command.map((arg, index) => {
    const named = index > 0 && copies.find(({ file }) => mentions(arg, file));
    return named ? arg.slice(0, -named.file.length) + named.copy : args.length - command.length + index;
  });
  // The proxy's own option is nothing that the caller would miss.
  const missed = withheld.filter((variable) => env[variable] !== preloadOption(agent.paths.proxy));
  if (missed.length > 0) {
    const notice = `CmdWarden: left out ${missed.join(', ')}, which can load other code. To pass one on, write it into the command: -- env NAME=… COMMAND\n`;
    call.emit({ notice });
  }
  const supervised = folder && { supervise: true, privateFolder: folder };
  return { path, argv, env: Object.fromEntries(changes), ...limits(parsed, values), ...supervised };
}

export const topic: Topic<keyof InjectApi> = {
  checks: { 'inject.run': shape({ args: words }, { files }) },
  methods: {
    async 'inject.run'(call, { args, files: given }) {
      const parsed = parseInject(args);
      const read = [...new Set([...parsed.envFiles, ...parsed.templates.map(({ file }) => file)])];
      return read.length > 0 && !given ? { read } : { plan: await planInject(call, args, parsed, given ?? {}) };
    },
  },
};
