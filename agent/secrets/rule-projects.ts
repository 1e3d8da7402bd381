import type { RuleTerms } from '../../src/policy/types';
import { projectsOf } from '../../src/secrets/projects';
import type { Call } from '../call';

/** Two projects may use one name, so a rule allows what the name means where the rule is made. A stricter rule holds in all. */
export function withProjects({ agent, cwd }: Call, terms: RuleTerms): RuleTerms {
  if (terms.effect !== 'allow') return { ...terms, projects: undefined };
  if (terms.secret === undefined || terms.projects) return terms;
  const held = new Set(agent.store.vault.named.all().map(({ project }) => project));
  return { ...terms, projects: projectsOf(cwd).filter((project) => held.has(project)) };
}
