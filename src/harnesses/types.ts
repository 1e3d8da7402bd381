/** What it takes to know a harness by its process. */
export interface Harness {
  id: string;
  name: string;
  /** Names of its program or script. The first is the one that people type. */
  programs: string[];
  /** Parts of the path that it is installed under. */
  folders: string[];
  /** Variables that it sets for the commands that it runs, and never in a person's terminal. */
  markers: string[];
}

/** What was shown: `run` against the real program, `documented` from its documentation, `planned` nothing yet. */
export type Status = 'run' | 'documented' | 'planned';

export interface HookSupport {
  file: string;
  /** How the file holds a hook: in `matcher` groups, as `flat` entries, or as a `plugin` of CmdWarden's own. */
  layout: 'matcher' | 'flat' | 'plugin';
  /** Each event before or after a tool, with the tools that it is for where the layout names them. */
  events: Record<string, string | null>;
  /** The event at the start of a session. */
  start?: string;
  /** The entry's key for the command line, if not `command`. */
  commandKeys?: { posix?: string; windows?: string };
  /** The entry's other keys. */
  fields?: Record<string, string | number>;
  /** The `version` that the file must state. */
  version?: number;
  /** A hook whose program is missing stops every command. */
  failsClosed?: boolean;
  /** Only the hook's exit status stops a command. */
  deniesByStatus?: boolean;
  /** A hook can replace the output that the model sees. */
  masks: boolean;
  note?: string;
}

export interface McpSupport {
  format: 'json' | 'toml' | 'yaml';
  /** The keys that lead to the table of servers. */
  section: string[];
  /** Where several are named, the first that exists is used, or else the first. */
  user: string[];
  project?: string[];
  /** The entry's other keys. */
  fields?: Record<string, unknown>;
  /** The program and its arguments are one list, and variables are under `environment`. */
  oneList?: boolean;
  /** CmdWarden prints the entry, and leaves the file to the harness. */
  snippetOnly?: boolean;
}

export interface SandboxSupport {
  /** The kind of setting that lets gated commands out, where CmdWarden can write it. */
  setting?: { kind: 'excluded-commands' | 'prefix-rules'; file: string };
  note: string;
}

export interface CodeGuardRoute {
  kind: 'plugin' | 'skill' | 'rules' | 'instructions';
  /** A folder of the project, or for a plugin its name. */
  target: string;
}

/** All that CmdWarden knows of one harness. Paths start at `~`, or else at the project. */
export interface Profile extends Harness {
  aliases: string[];
  status: Status;
  /** The editor that hosts it, by the name of its program. */
  editor?: string;
  /** A folder that shows it has been used here. */
  home: string;
  /** A variable that moves its files: the value replaces the first of these prefixes that a path has. */
  relocation?: { variable: string; replaces: string[] };
  /** Variables that hold its key for the model's service. */
  modelKeys: string[];
  hook?: HookSupport;
  mcp?: McpSupport;
  sandbox?: SandboxSupport;
  codeGuard?: CodeGuardRoute;
  notes?: string[];
}
