const onlyFull = process.env.npm_lifecycle_event === 'test:full';

export default {
  testEnvironment: 'node',
  roots: ['<rootDir>/test'],
  testMatch: [`<rootDir>/test/${onlyFull ? 'full/' : ''}**/*.test.{ts,tsx}`],
  testPathIgnorePatterns: onlyFull ? [] : ['<rootDir>/test/full/'],
  extensionsToTreatAsEsm: ['.ts', '.tsx'],
  transform: {
    '\\.tsx?$': ['@swc/jest', { jsc: { target: 'es2023', transform: { react: { runtime: 'automatic' } } } }],
  },
  // Only a bound on a hang: no test measures time.
  testTimeout: 120_000,
};
