import type { GitAnswers } from '../git/config';

export const COMMAND_CLASSES = ['local', 'read', 'write', 'destructive', 'reveal', 'unknown'] as const;
export type CommandClass = (typeof COMMAND_CLASSES)[number];

/** Facts about a command that change how its run is opened, beside its class. */
export type Trait =
  /** Never reaches a service and may show or edit the tool's own config, so the run gets no routing at all. */
  | 'offline'
  /** May need no credential (a public clone), so it is decided when a server first demands one. */
  | 'anonymous'
  /** Reads the tool's list of logins, so it needs one placeholder for each account. */
  | 'accounts'
  /** Adds, removes, renews or switches a stored login, which is a change to the vault. */
  | 'login';

export interface Classification {
  class: CommandClass;
  /** The canonical command words after aliases, such as `['pr', 'create']`. For `unknown`, the word that was typed. */
  command: string[];
  /** Long names of the flags in effect, without dashes, after abbreviations and negations. */
  flags: string[];
  /** One short phrase that says why it has this class. */
  why: string;
  traits: Trait[];
  /** Values on the command line that are secrets, such as the body of `gh secret set`. */
  secrets?: string[];
}

/** What a command or a request acts on. A field is absent when it does not apply or cannot be told. */
export interface Target {
  /** Lower case, with the port unless it is the default: `github.com`, `localhost:8443`. */
  host?: string;
  /** Lower-case path on the host without `.git`: `acme/widgets`. */
  repo?: string;
  /** The remote refs that change: a branch by its short name, anything else in full (`refs/tags/v1`). May hold `*`. */
  branches?: string[];
  /** The repository's default branch, where the clone knows it. */
  defaultBranch?: string;
  /** An AWS profile or an Azure subscription. */
  profile?: string;
  /** A kubectl or docker context. */
  context?: string;
  /** A proxied request's path, without its query. */
  path?: string;
  /** The SHA-256 of the script that is handed secrets. */
  script?: string;
  /** The named secrets that it uses. */
  secrets?: string[];
  /** The same with their projects, where any has one. Two projects may use one name. */
  secretIds?: string[];
}

/** The fields of a target that hold one value, which a rule matches with a pattern of the same name. */
export const PLACE_FIELDS = ['host', 'repo', 'profile', 'context', 'path', 'script'] as const;
export type PlaceField = (typeof PLACE_FIELDS)[number];

export type Environment = Record<string, string | undefined>;

/** One command, as a shim or `cw explain` reports it. */
export interface Invocation {
  tool: string;
  args: string[];
  cwd: string;
  env: Environment;
  answers?: GitAnswers;
}

/** One HTTP request to a tool's service, as the broker sees it. */
export interface HttpFacts {
  method: string;
  /** Path and query, as sent. */
  path: string;
  headers: Record<string, string | string[] | undefined>;
  /** Present when `needsBody` asked for it. */
  body?: string;
}

export interface HttpClassification {
  class: Exclude<CommandClass, 'local'>;
  why: string;
  /** Where the request names them; GraphQL mutations do not. */
  repo?: string;
  branches?: string[];
}
