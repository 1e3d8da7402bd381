// Debian's browser, and the program that adds a CA to its trust store.
import { needSystemPackages } from '../programs.mjs';

needSystemPackages({ chromium: 'chromium', certutil: 'libnss3-tools' });
