import { MIN_SECRET_LENGTH } from '../audit/redact';

export function secretsIn(content: Buffer | string, secrets: ReadonlyMap<string, string>): string[] {
  return [...secrets]
    .filter(([, value]) => value.length >= MIN_SECRET_LENGTH && content.includes(value))
    .map(([name]) => `contains the vault secret ${name}`);
}
