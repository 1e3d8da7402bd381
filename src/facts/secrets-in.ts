import type { ValueFinder } from '../secrets/finder';

export function secretsIn(content: Buffer | string, secrets: ValueFinder): string[] {
  const names = new Set(secrets.find(content.toString()).map(({ name }) => name));
  return [...names].map((name) => `contains the vault secret ${name}`);
}
