/** Whole-text match in which `*` stands for any run of characters, slashes included. It never backtracks. */
export function matchesPattern(pattern: string, text: string): boolean {
  const star = pattern.indexOf('*');
  if (star < 0) return pattern === text;
  // Most patterns of a long policy end here, before anything is split.
  if (!text.startsWith(pattern.slice(0, star))) return false;
  const parts = pattern.split('*');
  parts.shift();
  const last = parts.pop() ?? '';
  let position = star;
  for (const part of parts) {
    position = text.indexOf(part, position);
    if (position < 0) return false;
    position += part.length;
  }
  return text.length - position >= last.length && text.endsWith(last);
}
