import type { ReactElement } from 'react';
import { Loaded } from '../../parts/basics';
import { useQuery } from '../../query';
import { Explain } from './explain';
import { Launchers } from './launchers';
import { Passkeys } from './passkeys';
import { Rules } from './rules';
import { Sessions } from './sessions';

export function Gates(): ReactElement {
  return (
    <Loaded query={useQuery('policy.list', {})}>
      {(policy) => (
        <>
          <Launchers policy={policy} />
          <Explain policy={policy} />
          <Sessions />
          <Rules policy={policy} builtIn={policy.defaultRules} />
          <Passkeys />
        </>
      )}
    </Loaded>
  );
}
