import type { CommandClass, HttpClassification, Trait } from './types';

/** How a tool reads its arguments. A command may change this for itself and the commands under it. */
export interface Syntax {
  /**
   * Where flags may stand. `own`: after the word that owns them (git). `inherited`: anywhere after it.
   * `cobra`: anywhere at all; a flag that is not yet known hides the next word from the search for the command.
   * `argparse`: anywhere at all; only the tool's own flags hide a word, and no value starts with a dash (aws, az).
   */
  placement?: 'own' | 'inherited' | 'cobra' | 'argparse';
  /** A unique prefix stands for a long flag. */
  flagPrefixes?: boolean;
  /** A unique prefix stands for a command word. */
  commandPrefixes?: boolean;
  ignoreCommandCase?: boolean;
  /** `distTag` stands for `dist-tag`. */
  camelCase?: boolean;
  /** How many words a command that `verbs` classes may have. */
  verbDepth?: number;
  /** `--no-NAME` cancels `--NAME`. */
  negation?: boolean;
  /** A switch takes `=false` (`joined`), or also a `false` that follows it (`separate`). */
  switchValues?: 'joined' | 'separate';
  /** What follows the first operand, or that many operands, belongs to another program. */
  operandEndsFlags?: boolean | number;
  /** Words after which all are operands, beside `--`. */
  endOfFlags?: string[];
  /** Flags that print help wherever a command does not give them another meaning. */
  helpFlags?: string[];
  /** An operand that prints help when it is all that follows a command. */
  helpWord?: string;
}

/** For a tool that reads all its flags with nopt before it looks for the command. `name=?` is a flag of type String. */
export interface NoptData {
  /** What each stands for, such as `dd` for `--loglevel verbose`. */
  shorthands: Record<string, string>;
  /** Switches that take the next word when it matches a regular expression. */
  optionalValues: Record<string, string>;
}

/** Holds when every part that it has holds. */
export interface Condition {
  /** Long names, of which one must be in effect. */
  flag?: string;
  /** A regular expression that one of that flag's values must match. */
  value?: string;
  /** A regular expression that the last of that flag's values must match. */
  lastValue?: string;
  /** A check of that flag's values that a regular expression cannot make. */
  test?: 'jq-reads-environment';
  /** A regular expression that one operand must match. */
  operand?: string;
  /** The position of that operand, from 0. */
  at?: number;
  /** A regular expression that one argument, as typed, must match. */
  argument?: string;
  maxOperands?: number;
  /** No flag was given, so the tool may ask what to do. */
  noFlags?: boolean;
}

export interface ClassRule extends Condition {
  /** More conditions, which must all hold. */
  and?: Condition[];
  /** Conditions of which none may hold. */
  unless?: Condition[];
  class: CommandClass;
  why: string;
  /** In place of the command's. */
  traits?: Trait[];
  /** The operands are names and values, as `NAME VALUE` or `NAME=VALUE`, and the values are secrets. */
  secretOperands?: boolean;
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
  /** Flags whose values are secrets, and are hidden on cards and in the audit log. */
  secretFlag?: string;
  /** The first that holds replaces the class. Those of a group without a class follow each command's own. */
  rules?: ClassRule[];
  target?: TargetData;
  syntax?: Syntax;
}

/** A rule of thumb for the commands that a pack does not list, inside the groups that it does. */
export interface VerbRule extends CommandData {
  /** A regular expression for the command's words, joined by spaces. */
  words: string;
  class: CommandClass;
}

/** Where a command's host, profile or context is named. The first that gives a value counts. */
export interface PlaceData {
  flag?: string;
  env?: string[];
  default?: string;
}

/** Where the tool keeps its token before it is hardened. */
export interface StockData {
  /** YAML or JSON files. `~` is the home folder, and a path that starts with an unset `$VARIABLE` is passed over. */
  files: string[];
  /** The keys that lead to a token. `{host}` stands for each of the hosts. */
  key: string[];
}

/** A token that the tool takes from an environment variable. */
export interface CredentialData {
  /** The variables that the tool reads it from. A run gets the first, and loses the others. */
  env: string[];
  /** The only hosts that may receive it, each with its port unless that is 443. */
  hosts: string[];
  /** The headers that carry it. The default is `Authorization`. */
  headers?: string[];
  /** Where a POST is a GraphQL request, which may be a read. */
  graphqlPaths?: string[];
  stock?: StockData;
  /** `proxy`: the tool honours HTTPS_PROXY, so it gets a placeholder. `none`: it gets the value. */
  route: 'proxy' | 'none';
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
  $schema?: string;
  /** Of the format. */
  version?: 1;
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
  /** For a tool that acts without a command word, such as ssh. Its flags are the pack's. */
  main?: CommandData;
  /** The first that matches decides. */
  verbs?: VerbRule[];
  nopt?: NoptData;
  /** A regular expression for the names of flags whose values are secrets in any command, listed or not. */
  secretFlags?: string;
  places?: Partial<Record<'host' | 'profile' | 'context', PlaceData>>;
  credential?: CredentialData;
  /** Command lines, without the tool's name, and the class that each must get. `cw pack test` runs them. */
  examples?: Record<string, CommandClass>;
  http?: HttpData;
}
