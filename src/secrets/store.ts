import { distance } from 'fastest-levenshtein';
import { CwError } from '../diagnostics/error';
import type { OpenVault } from '../vault/types';
import type { LastUse } from './last-use';
import { projectsOf } from './projects';
import { assertSecretName } from './reference';
import { keyOf, type ListedSecret, type NamedSecret, type NewSecret, recordOf, type SecretId } from './types';
import { assertStorable, canonicalBindings, kindOf } from './validate';

const CATALOGUE = 'secrets';

/** The named secrets of an open vault. It decides nothing: callers go through `authorize` first. */
export class SecretStore {
  private cached: Map<string, NamedSecret> | undefined;
  /** By record. Each is unsealed once, since hiding them takes them all. */
  private values = new Map<string, string>();
  private byHost: Map<string, NamedSecret[]> | undefined;

  constructor(
    private readonly vault: OpenVault,
    private readonly lastUse: LastUse,
  ) {}

  all(): NamedSecret[] {
    return [...this.catalogue.values()];
  }

  /** By name, then by project. */
  list(): ListedSecret[] {
    const order = ({ name, project = '' }: SecretId): string => `${name} ${project}`;
    const secrets = this.all().sort((one, other) => (order(one) < order(other) ? -1 : 1));
    const times = this.lastUse.of(secrets);
    return secrets.map((secret, index) => ({ ...secret, lastUsedAt: times[index] ?? null }));
  }

  /** Exactly this name in exactly this project. */
  get(id: SecretId): NamedSecret | undefined {
    return this.catalogue.get(keyOf(id));
  }

  /** What a name means in a folder: the secret of the nearest project at or above it, or else the global one. */
  find(name: string, cwd: string): NamedSecret | undefined {
    return [...projectsOf(cwd), undefined].map((project) => this.get({ name, project })).find(Boolean);
  }

  /** As `find`, but an unknown name is an error that suggests the nearest. */
  resolve(name: string, cwd: string): NamedSecret {
    assertSecretName(name);
    const secret = this.find(name, cwd);
    if (secret) return secret;
    const elsewhere = this.all().find((held) => held.name === name)?.project;
    const nearest = this.nearestName(name, cwd);
    const lead = elsewhere ? `It belongs to the project ${elsewhere}. ` : nearest ? `Did you mean ${nearest}? ` : '';
    const fix = `${lead}\`cw secrets\` lists the names, and the person adds one with \`cw save ${name}\`.`;
    throw new CwError('CW_NO_SECRET', `there is no secret named ${name}${elsewhere ? ' in this folder' : ''}`, fix);
  }

  nearestName(typed: string, cwd: string): string | undefined {
    const folders = projectsOf(cwd);
    const wanted = typed.toUpperCase();
    let best = { name: undefined as string | undefined, slips: Infinity };
    for (const { name, project } of this.catalogue.values()) {
      if (project && !folders.includes(project)) continue;
      const slips = distance(wanted, name.toUpperCase());
      const isNear =
        slips <= Math.max(Math.min(2, typed.length - 1), typed.length / 3) || name.toUpperCase().includes(wanted);
      if (isNear && slips < best.slips) best = { name, slips };
    }
    return best.name;
  }

  boundTo(host: string): readonly NamedSecret[] {
    if (!this.byHost) {
      this.byHost = new Map();
      for (const secret of this.catalogue.values()) {
        for (const bound of secret.hosts) if (!this.byHost.get(bound)?.push(secret)) this.byHost.set(bound, [secret]);
      }
    }
    return this.byHost.get(host) ?? [];
  }

  /** As it was saved. `release` in the agent turns a seed into a code, and a reference into its value. */
  stored(id: SecretId): string {
    const value = this.values.get(recordOf(id)) ?? this.vault.note<string>(recordOf(id));
    if (value === undefined) throw new CwError('CW_NO_SECRET', `the secret ${id.name} has been deleted`);
    this.values.set(recordOf(id), value);
    return value;
  }

  markUsed(secret: NamedSecret): void {
    this.lastUse.mark(secret);
  }

  /** All or nothing, over any of the same name and project. `notes` change in the same write. */
  save(secrets: NewSecret[], notes: [name: string, value: unknown][] = []): NamedSecret[] {
    const createdAt = new Date().toISOString();
    const saved = secrets.map((secret): NamedSecret => {
      assertStorable(secret);
      const { name, project } = secret;
      return { name, ...(project && { project }), kind: kindOf(secret), ...canonicalBindings(secret), createdAt };
    });
    const catalogue = new Map(this.catalogue);
    for (const secret of saved) catalogue.set(keyOf(secret), secret);
    this.write(catalogue, [...secrets.map((secret): [string, unknown] => [recordOf(secret), secret.value]), ...notes]);
    return saved;
  }

  rebind(id: SecretId, hosts: string[]): NamedSecret {
    const held = this.get(id);
    if (!held) throw new CwError('CW_NO_SECRET', `the secret ${id.name} has been deleted`);
    const secret = { ...held, hosts };
    this.write(new Map(this.catalogue).set(keyOf(id), secret), []);
    return secret;
  }

  delete(ids: SecretId[], notes: [name: string, value: unknown][] = []): void {
    const catalogue = new Map(this.catalogue);
    for (const id of ids) catalogue.delete(keyOf(id));
    this.write(catalogue, [...ids.map((id): [string, unknown] => [recordOf(id), undefined]), ...notes]);
  }

  /** The vault calls this after each change to a secret's records. */
  forget(): void {
    this.cached = this.byHost = undefined;
    this.values = new Map();
  }

  private get catalogue(): Map<string, NamedSecret> {
    return (this.cached ??= new Map(this.vault.note<NamedSecret[]>(CATALOGUE)?.map((held) => [keyOf(held), held])));
  }

  private write(catalogue: Map<string, NamedSecret>, records: [string, unknown][]): void {
    const { values } = this;
    for (const [record] of records) values.delete(record);
    this.vault.setNotes([...records, [CATALOGUE, [...catalogue.values()]]]);
    [this.cached, this.values] = [catalogue, values];
  }
}
