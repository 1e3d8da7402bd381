import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Environment } from '../classify/types';
import { outputOf } from '../common/run-program';
import { withoutShims } from '../harden/find-tool';
import { QUIET } from '../harden/pin';

export interface HelpPage {
  path: string[];
  commands: string[];
  aliases: string[];
  /** As a pack spells them. */
  flags: string[];
}

const MAX_DEPTH = 4;
const MAX_PAGES = 600;
const AT_ONCE = 4;
const OPT_OUTS = ['TELEMETRY', 'SEND_TELEMETRY', 'CHECK_UPDATE'];
const HEADING = /^ {0,2}([A-Z][A-Z ]+|[A-Z][^:]*:)$/;
const COMMAND = /^\s+([a-z][\w-]*)[*:]?(?:\s|$)/;
const FLAG = /^\s+(?:-(\w),? +)?--(\w[\w-]*)(=\S*| \S+)?/;

/** Runs `--help` for a program and each command that it lists, in an empty home, so that no login is in reach. */
export async function readHelpTree(program: string, callers: Environment): Promise<HelpPage[]> {
  const home = await mkdtemp(join(tmpdir(), 'cw-pack-'));
  // An empty home also lacks the person's opt-outs.
  const prefix = basename(program).toUpperCase().replace(/\W/g, '_');
  const optOuts = Object.fromEntries(OPT_OUTS.map((name) => [`${prefix}_${name}`, 'false']));
  const env = { ...optOuts, ...QUIET, PATH: withoutShims(callers).PATH, HOME: home, NO_COLOR: '1', COLUMNS: '200' };
  const pages: HelpPage[] = [];
  const seen = new Set<string>();
  const waiting: string[][] = [[]];
  try {
    while (waiting.length > 0 && pages.length < MAX_PAGES) {
      const paths = waiting.splice(0, AT_ONCE);
      const texts = await Promise.all(paths.map((path) => outputOf(program, [...path, '--help'], { env, cwd: home })));
      for (const [index, path] of paths.entries()) {
        const text = texts[index] ?? '';
        // Some tools answer every `--help` with their first page.
        const page = parseHelp(path, seen.has(text) ? '' : text);
        seen.add(text);
        if (path.length === MAX_DEPTH || path[0] === 'help') page.commands = [];
        pages.push(page);
        waiting.push(...page.commands.map((word) => [...path, word]));
      }
    }
  } finally {
    await rm(home, { recursive: true, force: true });
  }
  return pages;
}

export function parseHelp(path: string[], text: string): HelpPage {
  const page: HelpPage = { path, commands: [], aliases: [], flags: [] };
  let heading = '';
  let indent: number | undefined;
  for (const line of stripVTControlCharacters(text)
    .split('\n')
    .map((each) => each.trimEnd())) {
    const [, command] = COMMAND.exec(line) ?? [];
    const [, short, long, value] = FLAG.exec(line) ?? [];
    if (HEADING.test(line)) [heading, indent] = [line.toLowerCase(), undefined];
    else if (heading.includes('commands') && command) {
      // A deeper line continues a description.
      indent ??= line.search(/\S/);
      if (line.search(/\S/) === indent && !page.commands.includes(command)) page.commands.push(command);
    } else if (/^\s*aliases/.test(heading) && line) {
      page.aliases = line
        .split(',')
        .flatMap((name) => /[a-z][\w-]*$/.exec(name) ?? [])
        .filter((name) => name !== path.at(-1));
    } else if (long && /flags|options/.test(heading)) {
      page.flags.push(`${long}${short ? `|${short}` : ''}${value && !/^=(true|false)/.test(value) ? '=' : ''}`);
    }
  }
  return page;
}
