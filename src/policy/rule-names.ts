// A deny rule with a misspelt name would match nothing, and say nothing.
import { commandAt } from '../classify/packs';
import { CwError } from '../diagnostics/error';
import { profileNamed } from '../harnesses/lookup';
import type { RuleTerms } from './types';

/** `harness:claude` means `harness:claude-code`. */
function launcherMeant(key: string): string {
  const name = /^harness:(?!(?:agent|detached)$)([^@*]+)$/.exec(key)?.[1];
  return name ? `harness:${profileNamed(name).id}` : key;
}

/** The name under which the classifier reports the flag. */
function flagMeant({ tool = '', command = [] }: RuleTerms, typed: string): string {
  const family = command.length > 0 ? (commandAt(tool, command)?.family ?? []) : [];
  const tables = family.flatMap(({ flags, root }) => [flags, root.flags]);
  const found = tables.flatMap(({ spellings }) => spellings.get(`--${typed}`) ?? []);
  const flag = found.find(({ name }) => name === typed) ?? found.find(({ negated }) => !negated);
  if (flag) return flag.name.length > 1 && !flag.name.includes('+') ? flag.name : typed;
  const mayBeUnlisted = family.length === 0 || family.some(({ flags, data }) => flags.open || data.class === 'local');
  if (mayBeUnlisted && found.length === 0) return typed;
  const name = [tool, ...command].join(' ');
  throw found[0]
    ? new CwError('CW_USAGE', `--${typed} only turns --${found[0].name} off, so no rule sees it`, 'Leave it out.')
    : new CwError('CW_USAGE', `${name} has no flag --${typed}`, `See \`${name} --help\`.`);
}

export function withNamesMeant(terms: RuleTerms): RuleTerms {
  const { launcher, host, repo = '' } = terms;
  const [, site, path] = /^([\w-]+(?:\.[\w-]+)+(?::\d+)?)\/(.+)$/.exec(repo) ?? [];
  if (site && host === undefined)
    throw new CwError('CW_USAGE', "a repository's name has no host in it", `Write --host ${site} --repo ${path}.`);
  return {
    ...terms,
    launcher: launcher && launcherMeant(launcher),
    flags: terms.flags?.map((flag) => flagMeant(terms, flag)),
    withoutFlags: terms.withoutFlags?.map((flag) => flagMeant(terms, flag)),
  };
}
