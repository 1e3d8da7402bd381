import { type FlagTable, flagTable } from './flag-table';
import type { CommandData, Pack, Syntax, TargetData } from './pack-format';
import type { CommandClass } from './types';

/** One command or group of a pack, with what it inherits. */
export class Command {
  data: CommandData = {};
  /** By name and by built-in alias. */
  readonly children = new Map<string, Command>();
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

  get target(): TargetData {
    return { ...this.parent?.target, ...this.data.target };
  }

  /** This command and all under it. */
  get family(): Command[] {
    return [this, ...[...new Set(this.children.values())].flatMap((child) => child.family)];
  }

  child(typed: string): Command | undefined {
    const word = this.syntax.ignoreCommandCase ? typed.toLowerCase() : typed;
    const exact = this.children.get(word);
    if (exact || !this.syntax.commandPrefixes) return exact;
    const matches = new Set([...this.children].filter(([name]) => name.startsWith(word)).map(([, child]) => child));
    return matches.size === 1 ? [...matches][0] : undefined;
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
  root.data = { flags: pack.flags, syntax: pack.syntax, target: pack.target };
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
