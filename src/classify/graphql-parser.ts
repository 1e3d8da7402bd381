// A bundler splits a CommonJS library off with its named exports only behind a module like this one.
export { parse } from 'graphql/language/parser';
