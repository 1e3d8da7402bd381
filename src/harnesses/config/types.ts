export type Purpose = 'hook' | 'mcp' | 'sandbox';

/** One thing in a JSON file: the member `key` of the object at `at`, or without `key` an item of the array there. */
export interface JsonItem {
  at: string[];
  key?: string;
  value: unknown;
}

export interface JsonContent {
  format: 'json';
  items: JsonItem[];
  /** An item with a command line that holds this is CmdWarden's, however it was edited. */
  mark?: string;
  /** Stated beside a table of hooks that CmdWarden starts. */
  version?: number;
}

export interface TomlContent {
  format: 'toml';
  keys: string[];
  entry: Record<string, unknown>;
}

/** A whole file, known by its first line. */
export interface OwnContent {
  format: 'own';
  text: string;
}

export type Content = JsonContent | TomlContent | OwnContent;

/** What CmdWarden keeps in one file of one harness, for one purpose. */
export interface Part {
  harness: string;
  purpose: Purpose;
  file: string;
  content: Content;
}

/** What a file lacked before CmdWarden added to it. It holds none of the file's own text but white space. */
export interface Scaffold {
  createdFile?: boolean;
  /** Text added at the end of the file: the first JSON object, or the line breaks before a TOML table. */
  lead?: string;
  /** The containers that were made, each as its keys. */
  created: string[][];
  /** The space inside each container that was there and empty, by its keys as JSON. */
  blanks: Record<string, string>;
}

/** Both directions leave a text that needs nothing as it is, and throw SyntaxError for one that they cannot read. */
export interface Format<C extends Content> {
  /** `added` is the share of the content that was missing. */
  add(text: string, content: C, scaffold: Scaffold): { text: string; added: C };
  remove(text: string, content: C, scaffold: Scaffold): string;
}
