import type { Environment } from '../classify/types';
import { sha256 } from '../common/hash';
import { isReadOnly } from '../common/user-files';
import { attempt } from '../diagnostics/error';
import { commandLine } from '../diagnostics/printable';
import { kindOfSlot } from '../env/choose';
import { parseEnvFile } from '../env/env-file';
import { type Format, type FormatName, loadFormat, type Slot } from '../env/formats/format';
import { positionsIn, readTextFile, type TextFile } from '../env/text-file';
import { CREDENTIAL_FILES, type CredentialFile, credentialsIn, placesOf } from './credential-files';
import { findSecrets, kindOfSetting } from './find-secrets';
import { credentialFileAt, realPath } from './known-files';
import { piecesOf } from './pieces';
import { detectorFor } from './places';
import { isBareKey, isInSshFolder } from './ssh-keys';
import type { Detector, Finding, Fix } from './types';
import { constantCase, preview } from './values';

/** A secret in one text. */
interface Hit extends Fix {
  what: string;
  name?: string;
  value: string;
  start: number;
  end: number;
}

export type Unplaced = Omit<Finding, 'id' | 'place'>;

const AFTERWARDS: Record<FormatName, string | undefined> = {
  'env-file': 'Then start programs with `cw inject --env-file FILE -- COMMAND`.',
  'shell-profile': 'Then start the programs that need it with `cw inject +NAME -- COMMAND`.',
  'shell-history': 'Close other shells first: they may write their history again.',
  'harness-config': 'The server then starts through `cw inject`, which asks you first.',
};
/** A tool's file in another home, or in a project. */
const TAILS = CREDENTIAL_FILES.flatMap((file) => placesOf(file, { HOME: '/' }).map((tail) => ({ tail, file })));

const byHand = (name: string, why = ''): Fix => ({
  fix: `cw save ${name}`,
  note: `${why}Then take the value out of the file, and revoke it if the file was ever shared.`,
});

function hitsByPattern(text: string, eager: boolean, why?: string): Hit[] {
  return findSecrets(text, { eager }).map(({ name, ...secret }) => ({ ...secret, ...byHand(name, why) }));
}

function loginHits(file: CredentialFile, text: string, isStock: boolean): Hit[] {
  const { tool, what, advice } = file;
  const manual = advice ? { fix: advice } : byHand(constantCase(what));
  const fix: Fix = isStock && tool ? { fix: `cw harden ${tool}`, action: { kind: 'harden', tool } } : manual;
  const stays = (start: number): boolean =>
    Boolean(file.stays?.test(text.slice(text.lastIndexOf('\n', start) + 1, start)));
  return credentialsIn(file, text).map((found) => ({ ...found, what, ...(stays(found.start) ? manual : fix) }));
}

function slotHits(path: string, name: FormatName, format: Format, file: TextFile, shown: string): Hit[] {
  const slots = attempt(() => format.slots(path, file));
  const fallback: Slot[] = name === 'env-file' && !slots ? parseEnvFile(file.text).assignments : [];
  return (slots ?? fallback).flatMap((slot): Hit[] => {
    const { key, value, start, end } = slot;
    const what = kindOfSlot(name, slot);
    if (!what) return [];
    const hit = { what, name: name === 'shell-history' ? undefined : key, value, start, end };
    const obstacle = slot.obstacle ?? (isReadOnly(path) ? 'the file is read-only' : undefined);
    if (obstacle) return [{ ...hit, ...byHand(key, `It cannot be moved for you, since ${obstacle}. `) }];
    const fix = commandLine(['cw', 'env', 'import', shown]);
    if (!slots) return [{ ...hit, fix, note: 'The file is malformed. That command names the line to correct first.' }];
    return [{ ...hit, fix, note: AFTERWARDS[name], action: { kind: 'import', path, key } }];
  });
}

function toFindings(detector: Detector, path: string, text: string, hits: Hit[]): Unplaced[] {
  const positionOf = positionsIn(text);
  return hits
    .sort((one, other) => one.start - other.start)
    .map(({ what, name, value, start, fix, note, action }) => {
      // A slice would keep the whole text in memory.
      const masked = Buffer.from(preview(value)).toString();
      return { detector, what, name, path, ...positionOf(start), preview: masked, fix, note, action };
    });
}

/** A file of any size, by the patterns alone. */
function inspectInPieces(detector: Detector, path: string): Unplaced[] {
  const findings: Unplaced[] = [];
  let linesBefore = 0;
  for (const { text, from, to } of piecesOf(path)) {
    const hits = hitsByPattern(text, detector !== 'file').filter(({ start }) => start >= from && start < to);
    if (from > 0) linesBefore -= positionsIn(text)(from).line - 1;
    for (const finding of hits.length > 0 ? toFindings(detector, path, text, hits) : [])
      findings.push({ ...finding, line: (finding.line ?? 1) + linesBefore });
    if (to < text.length) linesBefore += positionsIn(text)(to).line - 1;
  }
  return findings;
}

/** Looks into files, each in the way that its place calls for. `shown` gives a path as a command should name it. */
export async function fileInspector(
  env: Environment,
  shown: (path: string) => string,
): Promise<(path: string, named?: boolean) => Unplaced[]> {
  const names = Object.keys(AFTERWARDS) as FormatName[];
  const formats = new Map<string, Format>(
    await Promise.all(names.map(async (name) => [name, await loadFormat(name)] as const)),
  );

  return (path, named = false) => {
    const copied = TAILS.find(({ tail }) => path.endsWith(tail))?.file;
    const stock = named || copied ? credentialFileAt(path, env) : undefined;
    const login = stock ?? copied;
    const isHistory = env.HISTFILE !== undefined && path === env.HISTFILE;
    const detector = login ? 'credential-file' : detectorFor(path);
    const file = detector === 'file' ? undefined : attempt(() => readTextFile(path));
    if (!file) return inspectInPieces(isHistory ? 'shell-history' : detector, path);
    const { text } = file;
    if (detector === 'ssh-key') {
      const fix: Fix = isInSshFolder(path, env)
        ? { fix: 'cw harden ssh', action: { kind: 'harden', tool: 'ssh' } }
        : { fix: commandLine(['ssh-keygen', '-p', '-f', shown(path)]) };
      const key = { what: 'SSH key without a passphrase', value: '', start: 0, end: 0, ...fix };
      return toFindings(detector, path, text, isBareKey(text) ? [key] : []);
    }
    const format = formats.get(detector);
    const known = login
      ? loginHits(login, text, Boolean(stock))
      : format
        ? slotHits(path, detector as FormatName, format, file, shown(path))
        : [];
    const isNew = (hit: Hit): boolean => !known.some(({ start, end }) => hit.start < end && start < hit.end);
    // A login's file also holds key IDs and certificates, and a history's slots are all that the patterns find.
    const others = login || detector === 'shell-history' ? [] : hitsByPattern(text, true).filter(isNew);
    return toFindings(detector, path, text, [...known, ...others]);
  };
}

export function inspectEnvironment(env: Environment): Unplaced[] {
  return Object.entries(env).flatMap(([name, value = '']) => {
    const what = value.length >= 8 && /^\w+$/.test(name) && kindOfSetting(name, value);
    if (!what) return [];
    const fix = `printenv ${name} | cw save ${name} && unset ${name}`;
    const note =
      'Also stop whatever sets it. If that is a profile listed here, fix that and open a new terminal instead.';
    return {
      detector: 'environment',
      what,
      name,
      path: null,
      line: null,
      column: null,
      preview: preview(value),
      fix,
      note,
    };
  });
}

export function idOf({ path, line, column, name }: Unplaced): string {
  const place = path === null ? [name] : [realPath(path), line, column];
  return sha256(JSON.stringify(place)).slice(0, 12);
}
