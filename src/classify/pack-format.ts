import type { CommandClass, HttpClassification, Trait } from './types';

/** How a tool reads its arguments. A command may change this for itself and the commands under it. */
export interface Syntax {
  /**
   * Where flags may stand. `own`: after the word that owns them (git). `inherited`: anywhere after it (aws, npm).
   * `cobra`: anywhere at all; a flag that is not yet known hides the next word from the search for the command.
   */
  placement?: 'own' | 'inherited' | 'cobra';
  /** A unique prefix stands for a long flag. */
  flagPrefixes?: boolean;
  /** A unique prefix stands for a command word. */
  commandPrefixes?: boolean;
  ignoreCommandCase?: boolean;
  /** `--no-NAME` cancels `--NAME`. */
  negation?: boolean;
  /** A switch takes `=false` (`joined`), or also a `false` that follows it (`separate`). */
  switchValues?: 'joined' | 'separate';
  /** What follows the first operand belongs to another program. */
  operandEndsFlags?: boolean;
  /** Words after which all are operands, beside `--`. */
  endOfFlags?: string[];
  /** Flags that print help wherever a command does not give them another meaning. */
  helpFlags?: string[];
}

/** Holds when every part that it has holds. */
export interface Condition {
  /** Long names, of which one must be in effect. */
  flag?: string;
  /** A regular expression that one of that flag's values must match. */
  value?: string;
  /** A check of that flag's values that a regular expression cannot make. */
  test?: 'jq-reads-environment';
  /** A regular expression that one operand must match. */
  operand?: string;
  maxOperands?: number;
  /** No flag was given, so the tool may ask what to do. */
  noFlags?: boolean;
}

export interface ClassRule extends Condition {
  class: CommandClass;
  why: string;
}

/** What a command acts on. Commands inherit each field from their group. */
export interface TargetData {
  /** Its repository when it names none: the one that the tool's options select, the folder's, or none. */
  repo?: 'selected' | 'folder' | 'none';
  /** The position of the operand that names the repository. */
  operand?: number;
  /** The flag that names the repository. */
  flag?: string;
  /** Operands may be web addresses of things in another repository. */
  urls?: boolean;
  /** The refs that it moves. `{0}` is an operand and `{name}` a flag's value, or `*` when not given. */
  refs?: string;
  /** What is not given is the branch that is checked out. */
  refsDefault?: 'current';
  /** It moves those refs only with this flag. */
  refsFlag?: string;
  /** When one of these holds, it acts on more than one repository, or on none. */
  unless?: Condition[];
}

export interface CommandData {
  /** Absent for a group that only holds other commands. */
  class?: CommandClass;
  /** `name|n` is a switch, `name|n=` takes a value, `name=?` may, `name!` prints and exits, `*` admits any other. */
  flags?: string;
  why?: string;
  traits?: Trait[];
  /** A flag whose value is a secret, and is hidden on cards and in the audit log. */
  secretFlag?: string;
  /** The first that holds replaces the class. */
  rules?: ClassRule[];
  target?: TargetData;
  syntax?: Syntax;
}

/** An exception to the class that an HTTP method or a GraphQL mutation has by default. */
export interface HttpRule {
  /** `METHOD path` patterns, or names of mutations. `*` stays within one segment and `**` does not. */
  match: string[];
  /** Applies only when one of these parameters is sent with a value that is not in `harmless`. */
  fields?: string[];
  harmless?: (string | boolean)[];
  class: HttpClassification['class'];
  why: string;
}

export interface HttpData {
  /** Leading path segments that say nothing about the endpoint. */
  prefixes: string[];
  graphqlPaths: string[];
  /** Patterns for the start of a path that names a repository. The wildcards of the first are its name. */
  repositoryPaths: string[];
  /** In these tables, `~` stands for a repository's path. The first rule that applies decides. */
  routes: HttpRule[];
  mutations: HttpRule[];
  /** The ref that a route moves. `{path}` is what `**` matched and `{name}` a parameter, or `*` when not given. */
  refs: Record<string, string>;
}

export interface Pack {
  tool: string;
  /** Other tools that it runs inside its own run. */
  calls: string[];
  syntax: Syntax;
  flags: string;
  /** Rules for every command. They only ever make a class stricter. */
  rules?: ClassRule[];
  /** Traits that go with a class. */
  traits?: Partial<Record<CommandClass, Trait[]>>;
  target?: TargetData;
  /** Aliases that the tool ships and that its user may redefine. */
  aliases?: Record<string, string>;
  /** First words that some versions lack or let go of, so that a user's alias can stand in their place. */
  aliasable?: string;
  /** A key lists commands as `group verb|alias`, with commas between. A string is the class, then the flags. */
  commands: Record<string, string | CommandData>;
  http?: HttpData;
}
