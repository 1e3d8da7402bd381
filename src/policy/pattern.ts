/** Whole-text match in which `*` stands for any run of characters, slashes included. It never backtracks. */
export function matchesPattern(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const parts = pattern.split('*');
  const first = parts.shift() ?? '';
  const last = parts.pop() ?? '';
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of parts) {
    position = text.indexOf(part, position);
    if (position < 0) return false;
    position += part.length;
  }
  return text.length - position >= last.length && text.endsWith(last);
}
