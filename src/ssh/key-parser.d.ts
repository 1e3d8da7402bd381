declare module 'ssh2/lib/protocol/keyParser.js' {
  interface ParsedKey {
    comment: string;
    getPrivatePEM(): string;
  }
  export function parseKey(text: string, passphrase?: string): ParsedKey | ParsedKey[] | Error;
}
