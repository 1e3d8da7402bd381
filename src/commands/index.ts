import AgentStart from './agent/start';
import AgentStatus from './agent/status';
import AgentStop from './agent/stop';
import Approve from './approve';
import Audit from './audit';
import AuditVerify from './audit/verify';
import Completion from './completion';
import Deny from './deny';
import Doctor from './doctor';
import Explain from './explain';
import Gate from './gate';
import Grant from './grant';
import Harden from './harden';
import Lock from './lock';
import Me from './me';
import PolicyAllow from './policy/allow';
import PolicyAsk from './policy/ask';
import PolicyDeny from './policy/deny';
import PolicyEnroll from './policy/enroll';
import PolicyList from './policy/list';
import PolicyRemove from './policy/remove';
import PolicySessions from './policy/sessions';
import PolicySet from './policy/set';
import PolicySuggest from './policy/suggest';
import PolicyUnenroll from './policy/unenroll';
import Requests from './requests';
import Try from './try';
import Undo from './undo';
import Unharden from './unharden';
import Unlock from './unlock';
import Whoami from './whoami';

/** Every command, by its oclif id. After a change, run `npm run build -- --manifest`. */
export const COMMANDS = {
  'agent:start': AgentStart,
  'agent:status': AgentStatus,
  'agent:stop': AgentStop,
  approve: Approve,
  audit: Audit,
  'audit:verify': AuditVerify,
  completion: Completion,
  deny: Deny,
  doctor: Doctor,
  explain: Explain,
  gate: Gate,
  grant: Grant,
  harden: Harden,
  lock: Lock,
  me: Me,
  'policy:allow': PolicyAllow,
  'policy:ask': PolicyAsk,
  'policy:deny': PolicyDeny,
  'policy:enroll': PolicyEnroll,
  'policy:list': PolicyList,
  'policy:remove': PolicyRemove,
  'policy:sessions': PolicySessions,
  'policy:set': PolicySet,
  'policy:suggest': PolicySuggest,
  'policy:unenroll': PolicyUnenroll,
  requests: Requests,
  try: Try,
  undo: Undo,
  unharden: Unharden,
  unlock: Unlock,
  whoami: Whoami,
};
