import { stricter } from './classes';
import { classifyGraphql } from './graphql';
import { appliesTo, certainText, headerValues, parametersOf, queryOf } from './http-parameters';
import { type Endpoint, endpointOf, matchRoute } from './http-routes';
import type { HttpData, HttpRule, Pack } from './pack-format';
import { fillRef } from './target-data';
import type { HttpClassification, HttpFacts } from './types';

const OVERRIDE_HEADERS = ['x-http-method-override', 'x-http-method', 'x-method-override'];
const READS = ['GET', 'HEAD', 'OPTIONS'];
const WRITES = ['POST', 'PUT', 'PATCH'];
export const NO_TABLES: HttpData = {
  prefixes: [],
  graphqlPaths: [],
  repositoryPaths: [],
  routes: [],
  mutations: [],
  refs: {},
};

/** Whether the class or the moved ref depends on the body. */
export function needsBody(pack: Pack, facts: HttpFacts): boolean {
  const http = pack.http ?? NO_TABLES;
  const endpoint = endpointOf(http, facts.path);
  if (!endpoint) return false;
  return (
    endpoint.graphql ||
    methodsOf(facts).some(
      (method) =>
        endpoint.readings.some((route) => rulesOf(http, method, route).some((rule) => rule.fields)) ||
        /\{(?!path\})/.test(refOf(http, method, endpoint)?.template ?? ''),
    )
  );
}

/** The class of a request on the wire. What cannot be read is `destructive`, since an approved unknown run may write. */
export async function classifyHttp(pack: Pack, facts: HttpFacts): Promise<HttpClassification> {
  const result = await classifyRequest(pack, facts);
  return result.class === 'unknown' ? { ...result, class: 'destructive' } : result;
}

/** As `classifyHttp`, but what cannot be read is `unknown`. */
export async function classifyRequest(pack: Pack, facts: HttpFacts): Promise<HttpClassification> {
  const http = pack.http ?? NO_TABLES;
  const endpoint = endpointOf(http, facts.path);
  if (!endpoint) return { class: 'unknown', why: 'its path cannot be read with certainty' };
  const methods = methodsOf(facts);
  if (endpoint.graphql && methods.every((method) => method === 'POST' || READS.includes(method))) {
    return classifyGraphql(http, facts, methods.includes('POST'));
  }
  const parameters = needsBody(pack, facts) ? parametersOf(facts)?.flat() : [];
  const { class: requestClass, why } = methods
    .flatMap((method) =>
      endpoint.readings.map(
        (route) =>
          rulesOf(http, method, route).find((rule) => appliesTo(rule, parameters)) ?? byMethod(method, endpoint),
      ),
    )
    .reduce(stricter);
  const branches = methods.flatMap((method) => {
    const ref = refOf(http, method, endpoint);
    return ref
      ? [fillRef(ref.template, (name) => (name === 'path' ? ref.path : certainText(parameters ?? [], name)))]
      : [];
  });
  return {
    class: requestClass,
    why,
    ...(endpoint.repo && { repo: endpoint.repo }),
    ...(branches.length > 0 && { branches }),
  };
}

/** Every method that a server might take the request for. */
export function methodsOf(facts: HttpFacts): string[] {
  const overrides = [
    ...OVERRIDE_HEADERS.flatMap((name) => headerValues(facts, name)),
    ...queryOf(facts).getAll('_method'),
  ];
  const methods = [facts.method, ...overrides.flatMap((value) => value.split(','))];
  return [...new Set(methods.map((method) => method.trim().toUpperCase()))];
}

function byMethod(method: string, endpoint: Endpoint): HttpClassification {
  if (READS.includes(method)) return { class: 'read', why: `sends a ${method} request` };
  if (method === 'DELETE') return { class: 'destructive', why: 'sends a DELETE request' };
  if (WRITES.includes(method) && !endpoint.graphql) return { class: 'write', why: `sends a ${method} request` };
  return { class: 'unknown', why: 'uses a method that has no known meaning there' };
}

function rulesOf(http: HttpData, method: string, route: string): HttpRule[] {
  return http.routes.filter((rule) => rule.match.some((pattern) => matchRoute(pattern, method, route)));
}

function refOf(http: HttpData, method: string, endpoint: Endpoint): { template: string; path?: string } | undefined {
  for (const [pattern, template] of Object.entries(http.refs)) {
    const match = matchRoute(pattern, method, endpoint.route);
    if (match) return { template, path: match.groups?.path };
  }
  return undefined;
}
