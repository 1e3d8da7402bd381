import { attempt } from '../diagnostics/error';
import type { HttpData } from './pack-format';

export interface Endpoint {
  /** Decoded, with no prefix, empty or dot segment, and with `~` in the place of a repository's path. */
  route: string;
  /** Each route that a server might take it for: an encoded slash may split a segment, and `.json` may be dropped. */
  readings: string[];
  graphql: boolean;
  repo?: string;
}

const expressions = new Map<string, RegExp>();

/** `*` stays within one segment and `**` does not. `A|B` is either. Letter case is ignored. */
export function globExpression(glob: string): RegExp {
  let expression = expressions.get(glob);
  if (!expression) {
    const source = glob
      .replace(/[.+?^${}()[\]\\]/g, '\\$&')
      .replace(/[\w-]+(\|[\w-]+)+/g, '(?:$&)')
      .replace(/\*\*?/g, (stars) => (stars === '*' ? '[^/]*' : '(?<path>.+)'));
    expression = new RegExp(`^${source}$`, 'is');
    expressions.set(glob, expression);
  }
  return expression;
}

export function matchRoute(pattern: string, method: string, route: string): RegExpExecArray | null {
  return globExpression(pattern).exec(`${method} ${route}`);
}

/** Undefined for a path that cannot be read with certainty. */
export function endpointOf(http: HttpData, target: string): Endpoint | undefined {
  const path = target.replace(/[?#].*/s, '').replace(/^https?:\/\/[^/]*/i, '');
  const decoded = attempt(() => path.split('/').map(decodeURIComponent));
  if (!decoded || decoded.some((segment) => /\p{Cc}/u.test(segment))) return undefined;
  const whole = decoded.join('/');
  // A server and the proxy before it need not agree on where `..` leads.
  if (whole.split(/[/\\]/).includes('..')) return undefined;
  const split = locate(http, whole.split('/'));
  const kept = locate(
    http,
    decoded.map((segment) => segment.replaceAll('/', '%2F')),
  );
  const plain = split.route.replace(/\.json$/i, '');
  return {
    route: split.route,
    readings: [...new Set([kept.route, split.route, plain])],
    graphql: http.graphqlPaths.includes(plain.toLowerCase()),
    repo: split.repo === kept.repo ? split.repo : undefined,
  };
}

function locate(http: HttpData, parts: string[]): { route: string; repo?: string } {
  const all = parts.filter((segment) => segment !== '' && segment !== '.');
  const prefix = http.prefixes.find((each) => `${all.join('/')}/`.toLowerCase().startsWith(`${each}/`));
  const segments = all.slice(prefix?.split('/').length);
  for (const [index, pattern] of http.repositoryPaths.entries()) {
    const start = segments.slice(0, pattern.split('/').length);
    if (!globExpression(pattern).test(start.join('/'))) continue;
    const repo = index === 0 ? start.slice(1).join('/').toLowerCase() : undefined;
    return { route: ['~', ...segments.slice(start.length)].join('/'), repo };
  }
  return { route: segments.join('/') };
}
