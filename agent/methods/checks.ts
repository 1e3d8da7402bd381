// A schema library would add more to the agent's start and memory than all of its own code does.
export type Check = (value: unknown) => boolean;

export const text: Check = (value) => typeof value === 'string';
export const time: Check = (value) => text(value) && !Number.isNaN(Date.parse(value as string));
export const flag: Check = (value) => typeof value === 'boolean';
export const count: Check = (value) => Number.isSafeInteger(value) && (value as number) >= 0;
export const oneOf =
  (options: readonly unknown[]): Check =>
  (value) =>
    options.includes(value);
export const listOf =
  (item: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(item);
export const words = listOf(text);

/** An object with all of `required`, any of `optional`, and nothing else. */
export function shape(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  const known = new Map(Object.entries({ ...optional, ...required }));
  return (value) =>
    typeof value === 'object' &&
    value !== null &&
    Object.keys(required).every((name) => name in value) &&
    Object.entries(value).every(([name, field]) => known.get(name)?.(field));
}

export const none = shape({});
export const build = shape({ dir: text, node: text });
