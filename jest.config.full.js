import usual from './jest.config.js';

export default { ...usual, roots: ['<rootDir>/test/full'], testPathIgnorePatterns: [] };
