// The tools that have a pack, and glab for the walk-through in docs/packs.md.
import { fetchConda, needSystemPackages } from '../programs.mjs';

fetchConda('clis', [
  'awscli=2.36',
  'kubernetes-client=1.34',
  'docker-cli=29.5',
  'docker-compose=5.5',
  'docker-buildx=0.34',
  'glab=1.91',
]);
// conda-forge has no az, and Debian's needs the system's Python packages.
needSystemPackages({ az: 'azure-cli' });
