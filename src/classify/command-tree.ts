import { type FlagTable, flagTable } from './flag-table';
import type { ClassRule, CommandData, Pack, Syntax, TargetData, VerbRule } from './pack-format';
import type { CommandClass } from './types';

const UNMATCHED: CommandData = { class: 'unknown', flags: '*', why: 'is not a command that CmdWarden knows' };

/** One command or group of a pack, with what it inherits. */
export class Command {
  data: CommandData = {};
  /** By name and by built-in alias. */
  readonly children = new Map<string, Command>();
  /** The pack's rules of thumb, at the root. */
  verbs: VerbRule[] = [];
  /** False for a command that only a rule of thumb knows. */
  listed = true;
  #flags?: FlagTable;
  #syntax?: Syntax;

  constructor(
    readonly path: string[],
    readonly parent?: Command,
  ) {}

  get syntax(): Syntax {
    return (this.#syntax ??= { ...this.parent?.syntax, ...this.data.syntax });
  }

  get flags(): FlagTable {
    const inherited = this.parent?.syntax.placement === 'own' ? undefined : this.parent;
    return (this.#flags ??= flagTable(this.data.flags ?? '', this.syntax, inherited?.flags));
  }

  get root(): Command {
    return this.parent?.root ?? this;
  }

  get rules(): ClassRule[] {
    return [...(this.data.rules ?? []), ...(this.parent && !this.parent.data.class ? this.parent.rules : [])];
  }

  get target(): TargetData {
    return { ...this.parent?.target, ...this.data.target };
  }

  /** This command and all under it. */
  get family(): Command[] {
    return [this, ...[...new Set(this.children.values())].flatMap((child) => child.family)];
  }

  child(typed: string): Command | undefined {
    const { ignoreCommandCase, camelCase, commandPrefixes } = this.syntax;
    const dashed = camelCase ? typed.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`) : typed;
    const word = ignoreCommandCase ? dashed.toLowerCase() : dashed;
    const exact = this.children.get(word);
    if (exact || !commandPrefixes) return exact ?? this.byVerb(word);
    const matches = new Set([...this.children].filter(([name]) => name.startsWith(word)).map(([, child]) => child));
    return matches.size === 1 ? [...matches][0] : undefined;
  }

  private byVerb(word: string): Command | undefined {
    const isLeaf = this.listed && this.data.class;
    if (!this.parent || isLeaf || this.path.length >= (this.syntax.verbDepth ?? 0)) return undefined;
    const child = new Command([...this.path, word], this);
    const text = child.path.join(' ');
    const isWord = /^[a-z\d][\w-]{0,127}$/.test(word);
    child.data = (isWord && this.root.verbs.find(({ words }) => new RegExp(words).test(text))) || UNMATCHED;
    child.listed = false;
    return child;
  }
}

const trees = new WeakMap<Pack, Command>();

export function commandTree(pack: Pack): Command {
  const root = trees.get(pack) ?? buildTree(pack);
  trees.set(pack, root);
  return root;
}

function buildTree(pack: Pack): Command {
  const root = new Command([]);
  root.data = { ...pack.main, flags: pack.flags, syntax: pack.syntax, target: pack.target };
  root.verbs = (pack.verbs ?? []).map((verb) => ({ flags: '*', ...verb }));
  for (const [key, entry] of Object.entries(pack.commands)) {
    const data = typeof entry === 'string' ? fromShorthand(entry) : entry;
    for (const name of key.split(', ')) name.split(' ').reduce(addChild, root).data = data;
  }
  return root;
}

function fromShorthand(entry: string): CommandData {
  const [commandClass, ...flags] = entry.split(' ');
  return { class: commandClass as CommandClass, flags: flags.join(' ') };
}

function addChild(parent: Command, spellings: string): Command {
  const [name = '', ...aliases] = spellings.split('|');
  const child = parent.children.get(name) ?? new Command([...parent.path, name], parent);
  for (const spelling of [name, ...aliases]) parent.children.set(spelling, child);
  return child;
}
