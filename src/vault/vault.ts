import { hkdfSync } from 'node:crypto';
import { nanoid } from 'nanoid';
import { attempt } from '../diagnostics/error';
import type { HomePaths } from '../home/paths';
import { ValueFinder } from '../secrets/finder';
import { LastUse } from '../secrets/last-use';
import { SecretStore } from '../secrets/store';
import { damagedVault, holds, type VaultContent, writeVaultFiles } from './file';
import { KEY_BYTES, seal, unseal } from './seal';
import type { Slot } from './slots';
import type { Login, LoginWithSecret, OpenVault } from './types';

const LOGINS = 'logins';

export function loginId({ tool, protocol, host, path, account }: Login): string {
  return `login ${JSON.stringify([tool, protocol, host, path ?? '', account])}`;
}

/** While it is open, memory is the truth: an edit to the file changes nothing, and the next write replaces it. */
export class Vault implements OpenVault {
  readonly named: SecretStore;
  private loginList: Login[] | undefined;
  private finder: ValueFinder | undefined;

  private constructor(
    private readonly paths: HomePaths,
    readonly key: Buffer,
    private content: VaultContent,
    private ids: Map<string, string>,
  ) {
    this.named = new SecretStore(this, new LastUse(paths.lastUse, this.derivedKey('last use')));
  }

  static create(paths: HomePaths, key: Buffer, slots: Slot[], notes: Record<string, unknown>): Vault {
    const vault = new Vault(paths, key, { generation: 0, slots, index: '', records: {} }, new Map());
    vault.setNotes(Object.entries(notes));
    return vault;
  }

  static open(paths: HomePaths, key: Buffer, content: VaultContent): Vault {
    const index = attempt(() => unseal(key, `index ${content.generation}`, content.index).toString());
    const ids = new Map(JSON.parse(index ?? '[]') as [string, string][]);
    const isWhole = (id: string): boolean => Boolean(attempt(() => unseal(key, id, content.records[id] ?? '')));
    if (!index || ![...ids.values()].every(isWhole)) throw damagedVault(paths.vault);
    return new Vault(paths, key, content, ids);
  }

  get slots(): Slot[] {
    return this.content.slots;
  }

  setSlots(slots: Slot[]): void {
    this.setNotes([], slots);
  }

  /** Every record by its name, as `create` takes them. */
  everything(): Record<string, unknown> {
    return Object.fromEntries([...this.ids.keys()].map((name) => [name, this.note(name)]));
  }

  /** A key for another purpose, such as authenticating the audit log. */
  derivedKey(purpose: string): Buffer {
    return Buffer.from(hkdfSync('sha256', this.key, '', purpose, KEY_BYTES));
  }

  note<T>(name: string): T | undefined {
    const id = this.ids.get(name);
    if (id === undefined) return undefined;
    const plain = attempt(() => unseal(this.key, id, this.content.records[id] ?? ''));
    if (!plain) throw damagedVault(this.paths.vault);
    return JSON.parse(plain.toString()) as T;
  }

  setNote(name: string, value: unknown): void {
    this.setNotes([[name, value]]);
  }

  logins(): readonly Login[] {
    return (this.loginList ??= this.note<Login[]>(LOGINS) ?? []);
  }

  secretOf(login: Login): string {
    const secret = this.note<string>(loginId(login));
    if (secret === undefined) throw new Error(`the vault holds no login for ${login.host}`);
    return secret;
  }

  /** Every value, by the name that a card or a mask may show for it. A 1Password reference is no secret. */
  *values(): Iterable<[name: string, value: string]> {
    for (const login of this.logins()) yield [`${login.account}@${login.host}`, this.secretOf(login)];
    for (const secret of this.named.all()) if (secret.kind !== 'op') yield [secret.name, this.named.stored(secret)];
  }

  /** For hiding those values in what is shown and logged. */
  secrets(): ValueFinder {
    return (this.finder ??= new ValueFinder(this.values()));
  }

  replaceLogins(tool: string, logins: LoginWithSecret[]): void {
    const kept = this.logins().filter((login) => login.tool !== tool);
    const dropped = this.logins().filter((login) => login.tool === tool);
    const added = logins.map(({ secret, ...login }) => ({ secret, login }));
    this.setNotes([
      ...dropped.map((login): [string, unknown] => [loginId(login), undefined]),
      ...added.map(({ login, secret }): [string, unknown] => [loginId(login), secret]),
      [LOGINS, [...kept, ...added.map(({ login }) => login)]],
    ]);
  }

  isOnDisk(): boolean {
    return holds(this.paths.vault, this.content) && holds(this.paths.vaultCopy, this.content);
  }

  /** Before memory is given up: what neither file holds any more would be lost with it. */
  rescue(): void {
    if (![this.paths.vault, this.paths.vaultCopy].some((path) => holds(path, this.content))) this.rewrite();
  }

  rewrite(): void {
    writeVaultFiles(this.paths, this.content);
  }

  setNotes(changes: [name: string, value: unknown][], slots = this.slots): void {
    const ids = new Map(this.ids);
    const fresh: Record<string, string> = {};
    for (const [name, value] of changes) {
      ids.delete(name);
      if (value === undefined) continue;
      const id = nanoid();
      ids.set(name, id);
      fresh[id] = seal(this.key, id, JSON.stringify(value));
    }
    const records = Object.fromEntries(
      [...ids.values()].map((id) => [id, fresh[id] ?? this.content.records[id] ?? '']),
    );
    const generation = this.content.generation + 1;
    const index = seal(this.key, `index ${generation}`, JSON.stringify([...ids]));
    const content = { generation, slots, index, records };
    writeVaultFiles(this.paths, content);
    this.content = content;
    this.ids = ids;
    // Unsealing thousands of values again would hold up the next command, so other notes leave them be.
    if (!changes.some(([name]) => /^(login|secret)/.test(name))) return;
    this.loginList = this.finder = undefined;
    this.named.forget();
  }
}
