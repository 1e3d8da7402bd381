// Load this module, not the library: once bundled, a CommonJS library that is loaded lazily has no named exports.
export { isMap, isScalar, parse, parseDocument, stringify } from 'yaml';
